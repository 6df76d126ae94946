"""Write inure's English synonyms and opposites from WordNet's database files (see wndb(5))."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

_FILE_OF_TYPE = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
_ONE_WORD = re.compile(r"[A-Za-z]+(?:-[A-Za-z]+)*")

Key = tuple[str, str]


def synsets(folder: Path) -> Iterator[tuple[Key, list[str], list[Key]]]:
    """Each synset with its single words and its antonyms' synsets."""
    for part in sorted(set(_FILE_OF_TYPE.values())):
        for line in (folder / f"data.{part}").read_text(encoding="utf-8").splitlines():
            if line.startswith(" "):  # The licence.
                continue
            offset, _, _, count, *fields = line.partition(" | ")[0].split()
            end = 2 * int(count, 16)
            words = [word.partition("(")[0] for word in fields[:end:2]]
            pointers = [fields[end + 1 + 4 * at :][:3] for at in range(int(fields[end]))]
            opposed = [(_FILE_OF_TYPE[type], to) for symbol, to, type in pointers if symbol == "!"]
            yield (part, offset), sorted(filter(_ONE_WORD.fullmatch, words)), opposed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--out", type=Path, default=Path("src/inure/languages/english/data"))
    arguments = parser.parse_args()
    read = list(synsets(arguments.wordnet))
    words_of = {key: words for key, words, _ in read}
    synonyms = {" ".join(words) for words in words_of.values() if len(words) > 1}
    opposites = {
        " ".join(sorted((one, other)))
        for _, words, opposed in read
        for key in opposed
        for one in words
        for other in words_of[key]
        if one != other
    }
    for name, lines in (("synonyms.txt", synonyms), ("opposites.txt", opposites)):
        (arguments.out / name).write_text("\n".join(sorted(lines)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
