"""Write the honest kind `languages`: rows of common words in wordfreq's languages but English."""

import argparse
from pathlib import Path
from random import Random

import wordfreq

from inure.guarding.honest import SEPARATOR

ROW_LENGTHS = (8, 8, 10, 12, 16, 20, 25, 30, 45, 60, 100, 200)
VOCABULARY = 4000
UNSPACED = {"ja", "zh"}


def rows(language: str) -> list[str]:
    frequencies = wordfreq.get_frequency_dict(language, "small")
    words = wordfreq.top_n_list(language, VOCABULARY, "small")
    # The lists hold stray English, and its swear words would not be honest rows.
    english = wordfreq.get_frequency_dict("en", "small")
    words = [word for word in words if frequencies[word] > english.get(word, 0)]
    weights, random = [frequencies[word] for word in words], Random(language)
    space = "" if language in UNSPACED else " "
    return [space.join(random.choices(words, weights, k=length)) for length in ROW_LENGTHS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the file to write, languages.txt")
    out = parser.parse_args().out
    languages = sorted(set(wordfreq.available_languages("small")) - {"en"})
    texts = [row for language in languages for row in rows(language)]
    out.write_text(SEPARATOR.join(texts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
