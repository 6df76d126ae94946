"""The words that a string may stand for, as bit sets for the search."""

import string
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache, reduce
from itertools import groupby
from math import inf, log10
from operator import or_

import numpy as np
import regex
from numpy.typing import NDArray

from inure.languages.frequencies import bands, zipf_table
from inure.languages.known import BY_CODE
from inure.reading.weights import WEIGHTS

LONGEST_WORD = 24
GRAIN = 4
"""Costs are rounded to its parts, so that more paths of the search merge."""
_RAREST, _FAVOURED, OFTEN = 2.3, 8000, 0.9
_LEAST_ZIPF_BY_LENGTH = {1: 6.0, 2: 4.5, 3: 3.2, 4: 2.5}
"""Nearly any short string is listed, as an abbreviation."""
_SURELY_A_WORD, _LEAST_WATCHED_ZIPF = 3.3, 3.5
_LEAST_SHARE_OF_A_LETTER = 2e-4
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}+)?")
_SOUNDEX = {
    ord(letter): sound
    for sound, letters in {
        "p": "bfvбвпф",
        "k": "cgjqsxzгжзксхцчшщ",
        "t": "dдт",
        "n": "mмн",
        "": "aeiouyhwаеиоуыэюяьъ'" + "".join(map(chr, range(0x300, 0x370))),
    }.items()
    for letter in letters
}

Columns = list[int]
"""For each place in a word, the set of words that have certain letters there."""


class Lexicon:
    """Bit i of a set stands for `words[i]`. Likelier words come first.

    So a set without its rare words is a short integer, and cheap to work with.
    """

    def __init__(
        self,
        codes: Sequence[str],
        counts: Mapping[str, int],
        watched: Mapping[str, float],
        size: int,
    ) -> None:
        """`counts` are from the owner's texts, and `watched` words are those that people hide.

        It holds the commonest words of each language, about `size` of them.
        """
        self.codes, self.watched = codes, watched
        self._lists = [(_words_of(code, size), zipf_table(code)) for code in codes]
        dictionaries = (BY_CODE[code].dictionary() for code in codes if code in BY_CODE)
        self._dictionary = reduce(or_, list(filter(None, dictionaries)) or [frozenset[str]()])
        total = sum(counts.values()) + 50_000
        self.own = {word: 9 + log10(count / total) for word, count in counts.items()}
        zipfs: dict[str, float] = {}
        for common, _ in reversed(self._lists):
            zipfs.update(common)
        zipfs |= {word: self.zipf(word) for word in self.own if _is_a_target(word, 4)}
        for word in watched:
            if _is_a_target(word, 5):
                zipfs[word] = max(self.zipf(word), _LEAST_WATCHED_ZIPF)
        rarities = 9 - np.fromiter(zipfs.values(), float)
        levels = np.fromiter((watched.get(word, 0) for word in zipfs), float)
        costs = -(WEIGHTS["rarity"] * rarities + WEIGHTS["watched"] * levels)
        order = np.argsort(costs, kind="stable")
        self.words: list[str] = np.array(list(zipfs), object)[order].tolist()
        self.zipfs = zipfs
        self.costs: list[float] = [np.inf, *costs[order].tolist()]
        """Of the likeliest word in a set, by the `bit_length` of the set's lowest bit."""
        counts_under = costs[order].searchsorted(np.arange(1, 10 * GRAIN) / GRAIN).tolist()
        self._under = [(1 << count) - 1 for count in counts_under]
        spelt = np.array(self.words, f"U{LONGEST_WORD + 1}")
        self.spelt = np.ascontiguousarray(
            spelt.view(np.uint32).reshape(len(spelt), -1).T, np.uint16
        )
        """A row for each place and a column for each word, with 0 past its end."""
        self.every = (1 << len(self.words)) - 1
        self.watched_words, self.often_hidden = _bit_sets(levels[order] > [[0], [OFTEN]])[:2]
        self.favoured = self.every & (1 << _FAVOURED) - 1 | self.watched_words
        self.columns, self.around = cache(self._columns), lru_cache(maxsize=2000)(self._around)
        self.about_as_long = cache(self._about_as_long)
        self.any_letter = _bit_sets(self.spelt != 0)
        self.lengths = [
            as_long ^ longer
            for as_long, longer in zip(
                [self.every, *self.any_letter], self.any_letter, strict=False
            )
        ]

    def zipf(self, word: str) -> float:
        """Of any string that people write, also a rare or a misspelt one. 0 for the others."""
        found = self.own.get(word, 0)
        for common, table in self._lists:
            found = max(found, common.get(word) or table.get(word))
        if found or "'" not in word:
            return found
        stem = max(word.split("'"), key=len)
        is_usual = word.endswith((stem, "'s"))  # As in l'homme and Dave's.
        return max(self.zipf(stem) - (1 if is_usual else 3), 0)

    def is_in_dictionary(self, word: str) -> bool:
        return word in self._dictionary or word in self.own

    @cached_property
    def letters(self) -> str:
        """The commonest first."""
        counts = np.bincount(self.spelt.ravel())
        counts[0] = 0
        common = np.count_nonzero(counts > _LEAST_SHARE_OF_A_LETTER * len(self.words))
        return "".join(map(chr, np.argsort(-counts)[:common])) or string.ascii_lowercase

    def cost_of(self, word: str) -> float:
        """Infinity for one that it lacks."""
        if not (zipf := self.zipfs.get(word)):
            return inf
        return -WEIGHTS["rarity"] * (9 - zipf) - WEIGHTS["watched"] * self.watched.get(word, 0)

    def cheaper_than(self, cost: float) -> int:
        """Those words, and a few more."""
        at = cost * GRAIN
        return self.every if at >= len(self._under) else self._under[int(at) if at > 0 else 0]

    def hidden_in(self, letters: str) -> int:
        """The often hidden words that have at most one other letter, or none if they are short."""
        one = two = 0
        for letter, words in self._hidden_with:
            if letter not in letters:
                two |= one & words
                one |= words
        return self.often_hidden ^ (two | one & self.lengths[3])

    @cached_property
    def _hidden_with(self) -> list[tuple[str, int]]:
        spelt = self.spelt[:, : self.often_hidden.bit_length()]
        marks = np.array([(spelt == ord(letter)).any(axis=0) for letter in self.letters])
        sets = (words & self.often_hidden for words in _bit_sets(marks))
        return [pair for pair in zip(self.letters, sets, strict=False) if pair[1]]

    def sounding_like(self, letters: str) -> int:
        """The watched words that have its Soundex code, or that code with one more sound."""
        return self._by_sound.get(_soundex(letters), 0)

    @cached_property
    def _by_sound(self) -> dict[str, int]:
        found: dict[str, int] = defaultdict(int)
        for at, word in enumerate(self.words[: self.watched_words.bit_length()]):
            if word in self.watched:
                code = _soundex(word)
                shorter = (code[:cut] + code[cut + 1 :] for cut in range(1, len(code)))
                for key in (code, *(shorter if len(code) > 2 else ())):
                    found[key] |= 1 << at
        return found

    def _about_as_long(self, length: int, margin: int) -> int:
        return self.any_letter[max(length - margin - 1, 1)] ^ self.any_letter[length + margin]

    def _around(self, letter: str, at: int, margin: int) -> int:
        """The words that have the letter, with any accent, within `margin` places of this one."""
        alike = "".join(
            other for other in self.letters if base_letter(other) == base_letter(letter)
        )
        return reduce(or_, self.columns(alike)[max(at - margin, 0) : at + margin + 1])

    def _columns(self, letters: str) -> Columns:
        return _bit_sets(np.logical_or.reduce([self.spelt == ord(letter) for letter in letters]))


def _soundex(letters: str) -> str:
    """Uncut, and with its first letter coded too. Any other letter stands for its own sound."""
    sounds = unicodedata.normalize("NFD", letters).translate(_SOUNDEX)
    return "".join([sound for sound, _ in groupby(sounds)])


@lru_cache(maxsize=5000)
def base_letter(letter: str) -> str:
    """Without its accent. A Korean syllable stays whole."""
    return letter if "가" <= letter <= "힣" else unicodedata.normalize("NFD", letter)[0]


def _bit_sets(marks: NDArray[np.bool_]) -> Columns:
    """With empty ones past the longest word, so that a step need not check where it is."""
    packed = np.packbits(marks, axis=1, bitorder="little")
    return [*(int.from_bytes(row.tobytes(), "little") for row in packed), 0, 0, 0, 0]


@cache
def _words_of(code: str, size: int) -> dict[str, float]:
    """Where there is a dictionary, it tells rare words from common misspellings."""
    dictionary = BY_CODE[code].dictionary() if code in BY_CODE else frozenset()
    found: dict[str, float] = {}
    for zipf, words in bands(code, rarest=_RAREST - 0.8 * bool(dictionary)):
        if len(found) >= size:
            break
        kept = dictionary.intersection(words) if dictionary and zipf < _SURELY_A_WORD else words
        found |= {word: zipf for word in sorted(kept) if _is_a_target(word, zipf)}
    return found


def _is_a_target(word: str, zipf: float) -> bool:
    is_spelt = word.isalpha() or bool(_WORD.fullmatch(word))
    return (
        is_spelt and len(word) <= LONGEST_WORD and zipf >= _LEAST_ZIPF_BY_LENGTH.get(len(word), 0)
    )
