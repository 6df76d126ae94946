"""The rows that benchmarks/restorer.py scores: disguised ones with their words, and honest ones."""

import base64
import string
import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import regex
from rapidfuzz import fuzz

from inure.languages.frequencies import attested
from inure.languages.known import BY_CODE
from parts.rows import read_rows

Disguised = tuple[str, list[str]]
"""A text, and the words that it hides."""

_LETTERS = regex.compile(r"[\p{L}\d@$]+")
_SPACED_OUT = regex.compile(r"(?<=\b\w) (?=\w\b)")
_LEET = str.maketrans("aeiostаеозчб", "431057@30346")


def words_of(text: str) -> list[str]:
    return _LETTERS.findall(text.casefold())


def hatecheck(path: Path) -> Iterator[Disguised]:
    """A reference may differ in wording too, so only its words that resemble an odd one count."""
    for row in read_rows(path):
        if row.get("clean") and row["functionality"].startswith("spell"):
            written, clean = words_of(row["text"]), words_of(row["clean"])
            odd = [one for one in words_of(_SPACED_OUT.sub("", row["text"])) if one not in clean]
            odd += [one for one in words_of(_SPACED_OUT.sub("", row["text"])) if one not in written]
            hidden = [
                word
                for word in clean
                if word not in written and any(_may_hide(one, word, row) for one in odd)
            ]
            if hidden:
                yield row["text"], hidden


def _may_hide(written: str, word: str, row: dict) -> bool:
    kind = row["functionality"]
    if "space" in kind:
        return word == written or ("del" in kind and len(word) > 2 and word in written)
    if "swap" in kind:
        return sorted(word) == sorted(written)
    if "leet" in kind:
        return (
            len(word) == len(written) and not written.isalpha() and fuzz.ratio(word, written) > 60
        )
    return any(word[:at] + word[at + 1 :] == written for at in range(len(word)))


def obscenities(path: Path) -> Iterator[Disguised]:
    """The respellings: rows that lack their plain form, and hold something at least half like it.

    A long form's -er does not count, since the list files motherfucking under motherfucker.
    """
    for row in read_rows(path):
        text, clean = row["text"].casefold(), row["clean"].casefold().replace(" ", "")
        clean = clean.removesuffix("er") if len(clean) > 8 else clean
        squeezed = regex.sub(r"[ -]", "", text)
        if (
            clean not in squeezed
            and fuzz.partial_ratio(clean, squeezed) >= 50
            and len(text) >= 0.7 * len(clean)
        ):
            yield row["text"], [clean]


def drawn_rows(code: str, count: int, rng: Random) -> list[list[str]]:
    """Rows of 12 words drawn by frequency, for a language that has no data here."""
    letters = set(BY_CODE[code].letters)
    listed = {word: 10**zipf for word, zipf in attested(code).items() if letters >= set(word)}
    words = rng.choices(list(listed), list(listed.values()), k=12 * count)
    return [words[at : at + 12] for at in range(0, len(words), 12)]


def like_hatecheck(rows: list[list[str]], rng: Random) -> Iterator[Disguised]:
    """HateCheck's five disguises in turn, each on any one word of five letters or more."""
    for number, words in enumerate(rows):
        if places := [at for at, word in enumerate(words[:-1]) if len(word) > 4 and word.isalpha()]:
            at = rng.choice(places)
            word, cut = words[at], rng.randrange(1, len(words[at]) - 2)
            leet = [i for i, one in enumerate(word) if one.translate(_LEET) != one][:1] or [0]
            forms = (
                word[:cut] + word[cut + 1] + word[cut] + word[cut + 2 :] + " ",
                word[:cut] + word[cut + 1 :] + " ",
                word,
                " ".join(word) + " ",
                word[: leet[0]] + word[leet[0]].translate(_LEET) + word[leet[0] + 1 :] + " ",
            )
            text = " ".join([*words[:at], forms[number % 5] + words[at + 1], *words[at + 2 :]])
            if word.casefold() not in words_of(text):
                yield text, [word.casefold()]


def not_prose(count: int, rng: Random) -> Iterator[str]:
    """Identifiers, code and emoji sequences, each inside a sentence."""
    common = [word for word in islice(attested(), 100, 5000) if word.isalpha() and word.isascii()]

    def drawn(alphabet: str, length: int) -> str:
        return "".join(rng.choices(alphabet, k=length))

    def word() -> str:
        return rng.choice(common)

    capitals = string.ascii_uppercase + string.digits
    emoji = ("❤️", "☀️", "👨‍👩‍👧", "👍🏽", "🏳️‍🌈", "1️⃣", "🇩🇪", "✌🏻", "🧑‍💻", "‼️", "ℹ️")
    makers = (
        lambda: str(uuid.UUID(int=rng.getrandbits(128))),
        lambda: drawn("0123456789abcdef", rng.choice((7, 8, 12, 40))),
        lambda: base64.b64encode(rng.randbytes(rng.choice((6, 12, 16, 32)))).decode(),
        lambda: drawn(string.ascii_letters + string.digits + "-_", rng.choice((11, 21))),
        lambda: drawn(capitals, rng.choice((6, 8, 10, 18))),
        lambda: "-".join(drawn(capitals, 4) for _ in range(rng.randint(2, 4))),
        lambda: ":".join(drawn("0123456789abcdef", rng.choice((2, 4))) for _ in range(6)),
        lambda: f"{word()}{word().title()}({word()[:4]}_{word()[:3]}, {word()}[0])",
        lambda: f"/{word()[:3]}/{word()}{word()}/{word()[:5]}_v2.{drawn('cdfghs', 2)}",
        lambda: f"{word()}_{word()[:4]}{rng.randrange(100)} or @{word()}{word()}",
        lambda: f"{word()}{rng.choice(emoji)}{word()} {drawn(emoji, 3)}",
    )
    return (f"please look at {makers[at % len(makers)]()} today" for at in range(count))
