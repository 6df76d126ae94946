"""What each character of a doubtful stretch may stand for, in a language that has an alphabet."""

import html
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import regex

from inure.languages.alphabetic import Alphabetic
from inure.languages.guessing.matcher import NEVER, Arc, Cell
from inure.languages.likeness import letters_for

_UNSEEN = r"\p{M}\p{Emoji_Modifier}\p{Default_Ignorable_Code_Point}\p{Cf}"
MARKUP = r"</?[a-zA-Z][^<>\s]{0,12}/?>|<!--[^<>]{0,20}-->|\[/?[a-z]{1,7}\]"
_PIECE = regex.compile(
    rf"\s++|{MARKUP}|&#?\w{{2,8}};|%[46-7][0-9A-Fa-f]|[{_UNSEEN}]++"
    # All but the first two of a long run are one cell, unless each may mask a letter.
    rf"|(?<=(?P<run>\p{{L}})(?P=run))(?P=run)++|(?<=(?P<sign>.)(?P=sign){{7}})(?P=sign)++|.",
    regex.DOTALL,
)
_IS_UNSEEN = regex.compile(rf"[{_UNSEEN}]+|{MARKUP}")
_MASKS = "*#•_-.?"
_TYPED, _CHANGED, _CHANGED_VOWEL, _ADDED, _SWAPPED = 0.0, 2.6, 2.0, 2.3, 1.2
_LOOSE_SPELLINGS = r"""ks>x cks>x kw>qu ie>y ee>y ii>ee ea>ee ew>oo ow>oe uh>u ite>ight shun>tion
    ts>z sh>sch ai>ei ey>ei oi>eu ih>ie y>i k>c \/\/>w |\/|>m /\/\>m /\/>n"""
"""Too loose for the restorer, which has to be sure."""
_LOOSE = 1.3
_DROPPED, _DROPPED_VOWEL = 1.6, 0.9


class Sort(Enum):
    LETTER = auto()
    """Of the language's alphabet."""
    ODD = auto()
    """Any other letter, or a sign that no keyboard has."""
    DIGIT = auto()
    SIGN = auto()
    UNSEEN = auto()
    SPACE = auto()


class Character(NamedTuple):
    text: str
    sort: Sort
    plain: str
    """The letters that it most likely stands for, if any."""
    cell: Cell
    longer: tuple[tuple[str, float], ...] = ()
    """The strings of several letters that it may stand for."""


class Letters:
    def __init__(self, language: Alphabetic, learnt: Mapping[str, Mapping[str, float]]) -> None:
        self._language, self._own = language, frozenset(language.letters)
        known = language.rewrites()
        for written, _, meant in (one.partition(">") for one in _LOOSE_SPELLINGS.split()):
            known.setdefault(written, {}).setdefault(meant, _LOOSE)
        shapes = sorted((one for one in known if len(one) > 1 and not one.isalnum()), key=len)
        self.shape = regex.compile("|".join(map(regex.escape, shapes[::-1])))
        """A letter that is drawn with several signs."""
        self._rewrites = {
            written: {**known.get(written, {}), **learnt.get(written, {})}
            for written in (*known, *learnt)
        }
        self._character = lru_cache(maxsize=20_000)(self._read)

    def dropping(self, letter: str) -> float:
        return (
            0.2
            if letter == "'"
            else _DROPPED_VOWEL
            if letter in self._language.vowels
            else _DROPPED
        )

    def of(self, text: str) -> list[Character]:
        if text.isascii() and text.isalpha() and len(text) < 12:
            return list(map(self._character, text))
        return [self._character(found[0]) for found in _PIECE.finditer(text)]

    def arcs(self, characters: Sequence[Character]) -> Iterator[Arc]:
        keys = [one.text.lower() for one in characters]
        for at, one in enumerate(characters):
            yield from (Arc(at, at + 1, meant, cost) for meant, cost in one.longer)
            for end in range(at + 2, min(at + 4, len(keys)) + 1):
                for meant, cost in self._rewrites.get("".join(keys[at:end]), {}).items():
                    yield Arc(at, end, meant, cost)
            if one.plain:
                yield Arc(at, at + 1, one.plain * 2, 0.9)
            if at and len(swapped := one.plain + characters[at - 1].plain) == 2:
                yield Arc(at - 1, at + 1, swapped, _SWAPPED)

    def _read(self, text: str) -> Character:
        if text.isspace():
            return Character(text, Sort.SPACE, "", Cell((), NEVER, 0.9))
        if _IS_UNSEEN.fullmatch(text):
            return Character(text, Sort.UNSEEN, "", Cell((), 2.0, 0.1))
        is_escaped = len(text) > 2 and text[0] in "&%" and text[1] != text[0]
        if is_escaped and len(shown := _unescaped(text)) == 1:
            own = self._read(shown)
            return own._replace(text=text, sort=Sort.ODD if own.sort is Sort.LETTER else own.sort)
        key = text[0].lower()[0]
        options = self._options(text[0], key)
        plain = min(options, key=options.__getitem__, default="")
        longer = tuple(pair for pair in options.items() if len(pair[0]) > 1)
        listed = tuple(pair for pair in options.items() if len(pair[0]) == 1)
        if key in self._own:
            return Character(text, Sort.LETTER, plain, Cell(listed, _CHANGED, _ADDED, 0.7), longer)
        if key.isascii() and key.isdigit():
            return Character(text, Sort.DIGIT, plain, Cell(listed, 1.7, 1.5, 0.5), longer)
        if key.isascii() and not key.isalpha():
            cell = Cell(listed, 0.8 if key in _MASKS[:3] else 1.2, 0.6, 0.5)
            return Character(text, Sort.SIGN, plain, cell, longer)
        if key in "’‘“”…–—«»„¿¡":
            return Character(text, Sort.SIGN, "", Cell((("'", 0.0), *listed), 1.4, 0.6), longer)
        # No table is complete or right for every writer, so any such character may be any letter.
        is_sure = bool(plain) and options[plain] <= 0.3
        cell = Cell(
            listed, 1.6 if is_sure else 0.9 if plain else 0.6, 1.5 if key.isalpha() else 0.7, 0.5
        )
        return Character(text, Sort.ODD, plain, cell, longer)

    def _options(self, character: str, key: str) -> dict[str, float]:
        language, options = self._language, dict(self._rewrites.get(key, {}))
        if key in language.vowels and key in self._own:
            options = (
                dict.fromkeys(self._own.intersection(language.vowels), _CHANGED_VOWEL) | options
            )
        likeness = {key: 0.0} if key.isascii() and key.isalpha() else dict(letters_for(character))
        for plain, cost in list(likeness.items()):  # A bold 3 is a 3, and so an e.
            likeness |= {one: cost + more for one, more in letters_for(plain[0]).items()}
        for plain, cost in likeness.items():
            for letters, more in language.letters_like(plain).items():
                options[letters] = min(cost + more, options.get(letters, NEVER))
            for letter in self._own:
                if letter != plain and unicodedata.normalize("NFD", letter)[0] == plain:
                    options[letter] = min(cost + 0.5, options.get(letter, NEVER))
        own = {key.casefold(): _TYPED} if key in self._own or key == "'" else {}
        return dict(sorted((options | own | ({"l": 0.5} if character == "I" else {})).items()))


def _unescaped(text: str) -> str:
    return chr(int(text[1:], 16)) if text[0] == "%" else html.unescape(text)
