"""Refits the reader's weights on honest texts, and on disguised copies of them.

It reads training rows alone. The disguises are inure's own and those that people wrote for
Multilingual HateCheck and for Surge AI's list of obscenities. Guards store the version of the
weights that they were calibrated with, so raise it with --version before a release.
"""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

import fit_chinese_reader
from fitting import Arc, Lattice, fit
from rapidfuzz.distance import Levenshtein

from inure.guarding.honest import honest_texts
from inure.languages.frequencies import bands
from inure.languages.known import BY_CODE
from inure.languages.likeness import likeness_table
from inure.perturbations.disguises.catalogue import disguises_of
from inure.perturbations.disguises.withheld import WITHHELD
from inure.perturbations.edits import random_edits
from inure.reading import weights
from inure.reading.learnt import Learnt
from inure.reading.reader import Effort, Reader, Stretch
from inure.reading.search import Match
from inure.reading.styles import unstyled
from inure.text.spans import Word, edit_text

Example = tuple[str, str]
"""A text as it is written, and as it is meant."""

KINDS = {
    **{"slip": 8, "no-vowels": 2, "sound": 4, "uneven-spacing": 3, "run-together": 3, "symbol": 3},
    **{"mask": 2, "junk": 1, "alphabet": 2, "upside-down": 0.3, "withheld": 2, "mixture": 4},
    **{"homoglyph": 2, "leetspeak": 4, "spacing": 3, "repeat": 2, "emoji": 1},
}
"""How often each is drawn."""
SHARE_OF_HIDDEN_WORDS, SHARE_OF_TYPOS = 0.45, 0.3
COPIES = {"styled": 0, "code": 3, "names": 3, "identifiers": 3}
BACKBONE = {
    "in_dictionary",
    "spaced_out",
    "watched_in_a_token",
    "lone_letter_again",
    "in_a_name",
    "glued_at_capital",
    "rarity",
    "listed_rarity",
    "foreign_rarity",
    "inflected_rarity",
    "spelling",
    "unlisted_letter",
}
"""These keep their priors. Most are log-probabilities already, by which the search prunes, and the
others are about forms that the examples hardly have."""


def rows_of(path: Path) -> list[dict]:
    with gzip.open(path, "rt") as lines:
        rows = [json.loads(line) for line in lines]
    Random(0).shuffle(rows)
    return rows[len(rows) // 5 :]  # The others are for trying a change out.


def disguised(text: str, code: str, rng: Random) -> str:
    if code == "en" and rng.random() < SHARE_OF_TYPOS:
        kinds = ["typo", "typo", "double-typo"]
        return edit_text(text, random_edits((text,), kinds, 0.04, rng, None))
    language = BY_CODE[code]
    words, hidden = [one for one in language.words((text,)) if len(one.text) > 2], hidden_in(code)
    chosen: list[Word] = []
    for _ in range(rng.choice((1, 1, 2, 3)) * bool(words)):
        likely = [one for one in words if one.text.lower() in hidden]
        content = [one for one in words if one.text.lower() not in language.stop_words]
        is_hidden = likely and rng.random() < SHARE_OF_HIDDEN_WORDS
        word = rng.choice(likely if is_hidden else content or words)
        chosen += [word] * all(
            word.start > one.end + 1 or one.start > word.end + 1 for one in chosen
        )
    kinds = rng.choices(list(KINDS), list(KINDS.values()), k=len(chosen))
    options = (
        disguises_of(word, kind, (text,), language, rng)
        for word, kind in zip(chosen, kinds, strict=True)
    )
    return edit_text(text, [rng.choice(own) for own in options if own])


@cache
def hidden_in(code: str) -> dict[str, float]:
    return BY_CODE[code].hidden_words() if code in BY_CODE else {}


def examples(data: Path, size: int) -> Iterator[tuple[str, Example, float]]:
    """Each with its language and its weight."""
    rng = Random(0)

    def texts(folder: str, count: int, file: str = "train") -> list[str]:
        rows = rows_of(data / folder / f"{file}.jsonl.gz")
        kept = (row for row in rows if "spell" not in row.get("functionality", ""))
        return [row["text"][:400] for row in islice(kept, count)]

    clean = [
        ("en", one)
        for folder in ("offensive", "long-forum", "civil-comments")
        for one in texts(f"en/{folder}", size)
    ]
    clean += [("de", one) for one in texts("de/germeval2018", size // 2)]
    clean += [
        (code, one) for code in ("de", "es", "fr") for one in texts(f"{code}/hatecheck", size // 3)
    ]
    for code in ("it", "nl", "pl", "ru"):
        listed = [(word, 10**zipf) for zipf, words in bands(code, rarest=1.5) for word in words]
        words = rng.choices(*zip(*listed, strict=True), k=2 * size)
        clean += [(code, " ".join(words[at : at + 10])) for at in range(0, len(words), 10)]
    for code, text in clean:
        yield code, (text, text), 0.5  # Some hold real typos.
        yield code, (disguised(text, code, rng), text), 1.5
    others = texts("en/long-docs", size // 3) + texts("en/spamassassin", size // 3)
    for kind, own in honest_texts().items():
        others += [text[:400] for text in own] * COPIES.get(kind, 1)
    yield from (("en", (text, text), 0.7) for text in others)
    for code in ("de", "es", "fr"):
        for row in rows_of(data / code / "hatecheck/train.jsonl.gz"):
            if row.get("clean") and row["functionality"].startswith("spell"):
                yield code, (row["text"], row["clean"]), 1
    for row in rows_of(data / "en/obscenity-variants/train.jsonl.gz"):
        if row["clean"] not in row["text"] and Levenshtein.distance(row["clean"], row["text"]) < 4:
            yield "en", (f"you {row['text']} there", f"you {row['clean']} there"), 1


def steps_of(match: Match, stretch: str, reader: Reader, bit: int) -> Counter[str]:
    """The features of the cheapest steps that spell the word, by Viterbi."""
    steps = reader.lattices.channel.steps(stretch)

    @cache
    def best(at: int, depth: int) -> tuple[float, tuple[tuple[str, float], ...]]:
        ways = [(0.0 if (at, depth) == (match.end, len(match.word)) else 1e9, ())]
        for slips, cost, length, letters, features in steps[at] if at < match.end else ():
            fits = at + length <= match.end and depth + len(letters) <= len(match.word)
            is_allowed = fits and (letters or depth or slips)
            if is_allowed and all(
                columns[depth + n] >> bit & 1 for n, columns in enumerate(letters)
            ):
                rest, named = best(at + length, depth + len(letters))
                ways.append((cost + rest, (*features.items(), *named)))
        return min(ways)

    found: Counter[str] = Counter()
    for name, value in best(match.start, 0)[1]:
        found[name] += value
    return found


def rightness(stretch: Stretch, is_honest: bool, meant: set[str]) -> Sequence[bool]:
    """A right path spells words of the meant text. A reference may differ in its other words."""
    text = stretch.text
    return [
        not is_honest and arc.match.word in meant
        if arc.match
        else is_honest
        or not (piece := text[arc.start : arc.end].casefold()).strip(" .,!?\"'():;")
        or (
            piece in meant
            and not (text[arc.start - 1 : arc.start] + text[arc.end : arc.end + 1]).strip(
                ' .,!?"():;'
            )
        )
        for arc in stretch.arcs
    ]


def lattices(data: Path, size: int) -> list[Lattice]:
    readers: dict[str, tuple[Reader, dict[str, int]]] = {}
    found, missed = [], 0
    for code, (written, clean), weight in examples(data, size):
        if code not in readers:
            reader = Reader(
                [code], Learnt(), hidden_in(code), Effort(slack=1.25, reads_handles=True)
            )
            readers[code] = reader, {word: at for at, word in enumerate(reader.lexicon.words)}
        reader, bits = readers[code]
        written, clean = (
            " ".join(edit_text(one, unstyled(one)).split()) for one in (written, clean)
        )
        meant = {word.text.casefold() for word in BY_CODE[code].words((clean,))}
        for stretch, contexts in reader.in_context(written.split()):
            is_honest = f" {stretch.text} " in f" {clean} "
            if is_honest and written != clean:
                continue
            rights, reached = rightness(stretch, is_honest, meant), {0}
            for arc, is_right in zip(stretch.arcs, rights, strict=True):
                reached.update([arc.end] * (is_right and arc.start in reached))
            if len(stretch.text) not in reached:
                missed += 1
                continue
            arcs = []
            for arc, context, is_right in zip(stretch.arcs, contexts, rights, strict=True):
                features = {**arc.features, **context}
                if arc.match and arc.match.cost:
                    features |= steps_of(arc.match, stretch.text, reader, bits[arc.match.word])
                arcs.append(Arc(arc.start, arc.end, features, is_right))
            found.append(Lattice(arcs, weight))
    print(f"{len(found)} lattices, and {missed} without a right path", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds de/, en/, es/, fr/ and zh/")
    parser.add_argument("--size", type=int, default=900, help="rows from each English set")
    parser.add_argument("--version", type=int, default=weights.VERSION)
    parser.add_argument("--skip-chinese", action="store_true", help="its weights are apart")
    options = parser.parse_args()
    # Unknown characters need examples too.
    for character in WITHHELD:
        del likeness_table()[character]
    groups = json.loads(weights.FILE.read_bytes())["weights"]
    start = json.loads(Path(__file__).with_name("reader_priors.json").read_bytes())
    costs = {*groups["channel"], *groups["background"]} - {
        "listed",
        "listed_name",
        "in_dictionary",
        "compounding",
    }
    fitted = fit(lattices(options.data, options.size), start, 60, costs, steps=30, fixed=BACKBONE)
    groups = {name: {key: fitted[key] for key in group} for name, group in groups.items()}
    content = json.dumps({"version": options.version, "weights": groups}, indent=2)
    weights.FILE.write_text(content + "\n")
    if not options.skip_chinese:
        fit_chinese_reader.main(options.data)


if __name__ == "__main__":
    main()
