"""The words that a string may stand for, as bit sets for the search."""

import string
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache, reduce
from math import log10
from operator import or_

import numpy as np
import regex
from numpy.typing import NDArray

from inure.languages.frequencies import bands, zipf_table
from inure.languages.known import BY_CODE
from inure.reading.weights import WEIGHTS

LONGEST_WORD = 24
_RAREST, _FAVOURED, OFTEN = 2.3, 8000, 0.9
_LEAST_ZIPF_BY_LENGTH = {1: 6.0, 2: 4.5, 3: 3.2, 4: 2.5}
"""Nearly any short string is listed, as an abbreviation."""
_SURELY_A_WORD, _LEAST_WATCHED_ZIPF = 3.3, 3.5
_LEAST_SHARE_OF_A_LETTER = 2e-4
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}+)?")

Columns = list[int]
"""For each place in a word, the set of words that have certain letters there."""


class Lexicon:
    """Bit i of a set stands for `words[i]`. Likelier words come later.

    So a set's `bit_length` finds its likeliest word at once.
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
        self._tables = list(map(zipf_table, codes))
        self._dictionaries = [BY_CODE[code].dictionary() for code in codes if code in BY_CODE]
        total = sum(counts.values()) + 50_000
        self.own = {word: 9 + log10(count / total) for word, count in counts.items()}
        zipfs: dict[str, float] = {}
        for code in reversed(codes):
            zipfs.update(_words_of(code, size))
        zipfs |= {word: self.zipf(word) for word in self.own if _is_a_target(word, 4)}
        for word in watched:
            if _is_a_target(word, 5):
                zipfs[word] = max(self.zipf(word), _LEAST_WATCHED_ZIPF)
        rarities = 9 - np.fromiter(zipfs.values(), float)
        levels = np.fromiter((watched.get(word, 0) for word in zipfs), float)
        costs = -(WEIGHTS["rarity"] * rarities + WEIGHTS["watched"] * levels)
        order = np.argsort(-costs, kind="stable")
        self.words: list[str] = np.array(list(zipfs), object)[order].tolist()
        self.zipfs = zipfs
        self.costs: list[float] = [np.inf, *costs[order].tolist()]
        """Of the likeliest word in a set, by the set's `bit_length`."""
        spelt = np.array(self.words, f"U{LONGEST_WORD + 1}")
        self.spelt = np.ascontiguousarray(
            spelt.view(np.uint32).reshape(len(spelt), -1).T, np.uint16
        )
        """A row for each place and a column for each word, with 0 past its end."""
        self.every = (1 << len(self.words)) - 1
        self.watched_words, self.often_hidden = _bit_sets(levels[order] > [[0], [OFTEN]])[:2]
        self.favoured = self.every ^ (self.every >> _FAVOURED) | self.watched_words
        self.columns, self.around = cache(self._columns), lru_cache(maxsize=2000)(self._around)
        self.any_letter = _bit_sets(self.spelt != 0)
        self.lengths = [
            one ^ other
            for one, other in zip([self.every, *self.any_letter], self.any_letter, strict=False)
        ]

    def zipf(self, word: str) -> float:
        """Of any string that people write, also a rare or a misspelt one. 0 for the others."""
        found = max([self.own.get(word, 0), *[table.get(word) for table in self._tables]])
        if found or "'" not in word:
            return found
        stem = max(word.split("'"), key=len)
        is_usual = word.endswith((stem, "'s"))  # As in l'homme and Dave's.
        return max(self.zipf(stem) - (1 if is_usual else 3), 0)

    def is_in_dictionary(self, word: str) -> bool:
        return word in self.own or any(word in one for one in self._dictionaries)

    @cached_property
    def letters(self) -> str:
        """The commonest first."""
        counts = np.bincount(self.spelt.ravel())
        counts[0] = 0
        common = np.count_nonzero(counts > _LEAST_SHARE_OF_A_LETTER * len(self.words))
        return "".join(map(chr, np.argsort(-counts)[:common])) or string.ascii_lowercase

    def about_as_long(self, length: int) -> int:
        return self.any_letter[max(length - 3, 1)] ^ self.any_letter[length + 2]

    def _around(self, letter: str, at: int) -> int:
        """The words that have the letter, with any accent, within two places of this one."""
        alike = "".join(one for one in self.letters if base_letter(one) == base_letter(letter))
        return reduce(or_, self.columns(alike)[max(at - 2, 0) : at + 3])

    def _columns(self, letters: str) -> Columns:
        return _bit_sets(np.logical_or.reduce([self.spelt == ord(one) for one in letters]))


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
