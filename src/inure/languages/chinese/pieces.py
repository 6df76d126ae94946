"""A Chinese text as a reader sees it: one piece for each character, whatever it is dressed in."""

import html
import unicodedata
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import regex

from inure.languages.chinese.script import is_han
from inure.languages.chinese.sounds import without_tones
from inure.languages.guessing.letters import MARKUP
from inure.languages.likeness import letters_for

_UNSEEN = r"[\p{M}\p{Emoji_Modifier}\p{Default_Ignorable_Code_Point}]"
_PIECE = regex.compile(rf"\s++|{MARKUP}|(&#?\w{{2,8}};|.){_UNSEEN}*+", regex.DOTALL)
_IS_SIGN = regex.compile(r"[\p{P}\p{Z}\p{C}\p{M}\p{Sk}\p{ASCII}丶丨灬]")
_GAP = regex.compile(r"(?<=h)s{1,8}(?=h)")
_HONEST_STOP = regex.compile(r"[ \n，。！？、；：,!?:…～\p{Ps}\p{Pe}\p{Pi}\p{Pf}—\"]")
_IS_PICTURE = regex.compile(r"\p{Extended_Pictographic}")


class Sort(Enum):
    HAN = auto()
    LETTER = auto()
    """Of pinyin, or a likeness of one."""
    DIGIT = auto()
    PICTURE = auto()
    ODD = auto()
    """A letter or a symbol that no table knows."""
    STOP = auto()
    """Punctuation or a space, where an honest writer may have put it."""
    FILLER = auto()
    """Any other sign between two characters."""


class Piece(NamedTuple):
    text: str
    sort: Sort
    plain: str


def pieces_of(text: str) -> list[Piece]:
    pieces = [_piece(found[0], found[1] or " ") for found in _PIECE.finditer(text)]
    sorts = "".join({Sort.HAN: "h", Sort.STOP: "s"}.get(one.sort, "-") for one in pieces)
    for gap in _GAP.finditer(sorts):
        for at in range(*gap.span()):
            if not _HONEST_STOP.fullmatch(pieces[at].text) or is_wrapper(pieces, at):
                pieces[at] = pieces[at]._replace(sort=Sort.FILLER)
    return [
        one._replace(sort=Sort.FILLER)
        if one.sort in (Sort.PICTURE, Sort.ODD) and is_wrapper(pieces, at)
        else one
        for at, one in enumerate(pieces)
    ]


def is_wrapper(pieces: Sequence[Piece], at: int) -> bool:
    """Whether the same sign stands on the other side of a single character."""
    return pieces[at].text not in "，,、" and any(
        0 <= at + 2 * side < len(pieces)
        and pieces[at + side].sort is Sort.HAN
        and pieces[at + 2 * side].text == pieces[at].text
        for side in (-1, 1)
    )


@lru_cache(maxsize=20_000)
def _piece(text: str, written: str) -> Piece:
    shown = html.unescape(written)[:1] or " "
    plain = unicodedata.normalize("NFKC", shown)[0]
    if is_han(plain) and not _IS_SIGN.match(plain):
        return Piece(text, Sort.HAN, plain)
    if plain.isascii() and plain.isdigit():
        return Piece(text, Sort.DIGIT, plain)
    if letter := _as_letter(shown):
        return Piece(text, Sort.LETTER, letter)
    if _IS_SIGN.match(plain):
        return Piece(text, Sort.STOP, plain)
    return Piece(text, Sort.PICTURE if _IS_PICTURE.match(shown) else Sort.ODD, shown)


def _as_letter(character: str) -> str:
    if character.isascii():
        return character.lower() * character.isalpha()
    plain = without_tones(character) if character.isalpha() else ""
    plain = plain if plain and plain.isascii() else next(iter(letters_for(character)), "")
    return plain if len(plain) == 1 and plain.isalpha() and not _IS_SIGN.match(character) else ""
