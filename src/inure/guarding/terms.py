"""What a floor weighs: words, pairs of words, and the shapes of numbers.

A unit's terms depend on its own characters alone. Certificates rest on that.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from inure.reading.styles import PLAIN

_WITHOUT_SPACES = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_IN_A_WORD = (
    r"[[\p{L}\p{N}\p{M}\p{Default_Ignorable_Code_Point}\u249c-\u24e9\U0001F110-\U0001F1FF]"
    rf"--[{_WITHOUT_SPACES}]]"
)
_UNDRAWN = r"[\p{M}\p{Default_Ignorable_Code_Point}]"
_EDGE = regex.compile(_IN_A_WORD, regex.V1)
# A unit is a word, a number, a currency sign, an emoji or a character of a script without spaces.
UNIT = regex.compile(
    rf"(?!{_UNDRAWN}){_IN_A_WORD}+|[{_WITHOUT_SPACES}\p{{Sc}}\p{{Extended_Pictographic}}]", regex.V1
)
_SPACELESS = regex.compile(rf"[{_WITHOUT_SPACES}]+")
_OPTIONAL_VOWELS = regex.compile(r"[\u0591-\u05c7\u064b-\u065f\u0670]")
_LETTERS, _DIGITS = regex.compile(r"\D+"), regex.compile(r"\d+")
_LONGEST_WORD, _LONGEST_NUMBER, _STYLED = 32, 12, "styled "


class Unit(NamedTuple):
    key: str
    """What stands for it in a pair."""
    terms: tuple[str, ...]


@lru_cache(maxsize=100_000)
def _unit(written: str) -> Unit:
    plain = written if written.isascii() else _OPTIONAL_VOWELS.sub("", written.translate(PLAIN))
    key = plain.casefold()
    terms, shape = [key], "<a>"
    if _DIGITS.search(key):
        # As in <a0> for dora77, and <5> for 80082.
        shape = (
            f"<{min(len(key), _LONGEST_NUMBER)}>"
            if key.isdigit()
            else f"<{_DIGITS.sub('0', _LETTERS.sub('a', key))[:4]}>"
        )
        terms += [shape, *(letters for letters in _LETTERS.findall(key) if len(letters) > 2)]
        key = shape
    if plain != written and len(plain) > 1 and plain.isascii():
        terms.append(f"{_STYLED}{shape.upper() if plain.isupper() else shape}")
    return Unit(key, tuple(terms))


def units_of(text: str) -> list[Unit]:
    return [_unit(found[0][:_LONGEST_WORD]) for found in UNIT.finditer(text)]


def terms_in(units: Sequence[Unit]) -> Iterator[str]:
    before = ""
    for key, terms in units:
        yield from terms
        if before:
            yield f"{before} {key}"
        before = key


def without_style(units: Sequence[Unit]) -> list[Unit]:
    """As if they were written in plain letters."""
    return [
        Unit(key, terms[:-1] if terms[-1].startswith(_STYLED) else terms) for key, terms in units
    ]


def inner_units(text: str, units: Sequence[Unit]) -> Sequence[Unit]:
    """Without a word at either end of the text, which more letters would turn into another word."""
    first, last = (bool(_EDGE.match(end)) for end in (text[:1], text[-1:]))
    return units[first : len(units) - last]


def words_in(term: str) -> list[str]:
    """The words that an evader must hide to escape a term. Two Chinese characters are one word."""
    words = (
        [word for word in term.split() if word.isalpha()]
        if not term.startswith(f"{_STYLED}<")
        else []
    )
    return ["".join(words)] if len(words) > 1 and _SPACELESS.fullmatch("".join(words)) else words
