"""A quick test that spares most names, slang and punctuated words the search.

A string that people write is doubted only where a far likelier word is close to it.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations, compress
from math import inf

import numpy as np
import regex
from rapidfuzz.distance import OSA, Hamming
from rapidfuzz.process import extract_iter, extractOne

from inure.reading.arcs import Lattices
from inure.reading.background import RISE
from inure.reading.channel import LEAST_SLIP, LEAST_WRONG_LETTER
from inure.reading.lexicon import OFTEN
from inure.reading.weights import WEIGHTS, score_of

_MOST_PIECES, _COMMON_WORDS, _COMMON_ZIPF = 5, 20_000, 3.3
_PIECE = regex.compile(r"\p{L}+(?:'\p{L}+)?|\d+")
_CAMEL_CASE = regex.compile(r"#?(\p{Lu}\p{Ll}+){2,}")
_PUNCTUATION = ".,;:!?\"'“”‘…"
# A digit or a sign amid letters, a held letter or a stray mark may be any disguise.
_ODD = regex.compile(
    r"\p{L}\d|\d\p{L}|\w[^\w\s.,;:?&\"'“”/…\p{Pd}]++\w|(\p{L})\1\1|[\p{M}\p{No}\p{Nl}]"
    r"|[^\p{ASCII}\p{L}\p{P}\p{Extended_Pictographic}]"
)
_DOUBLED = regex.compile(r"(.)(?=\1)")


class Screen:
    def __init__(self, lattices: Lattices, known: frozenset[str], slack: float) -> None:
        """`known` strings are confirmed disguises."""
        self._lexicon, self._known = lattices.lexicon, known
        self._listed, self._skeleton = lattices.background.listed, lattices.channel.skeleton
        self._slack = slack + WEIGHTS["word"] + WEIGHTS["disguised"]
        self._cost = lru_cache(maxsize=50_000)(self._cost_of)
        self._is_near_a_word = lru_cache(maxsize=50_000)(self._has_a_likelier_neighbour)
        self._common_words, self._watched = cache(self._common_words_of), cache(self._watched_of)
        self.may_join = lru_cache(maxsize=20_000)(self._may_join)

    def may_hide_a_word(self, text: str) -> bool:
        text = text.replace("’", "'")
        core = text.strip(_PUNCTUATION)
        if (name := _CAMEL_CASE.fullmatch(core)) and self._are_innocent(name.captures(1)):
            return False
        if core.isalpha():
            return self._is_near_a_word(core) or bool(_ODD.search(core))
        return any(map(self._is_near_a_word, _PIECE.findall(text))) or self.may_join(text)

    def _are_innocent(self, parts: Sequence[str]) -> bool:
        """Whether they are common words that nobody hides, and are no such word together."""
        lexicon, words = self._lexicon, list(map(str.casefold, parts))
        is_common = all(lexicon.zipfs.get(word, 0) > _COMMON_ZIPF for word in words)
        return is_common and lexicon.watched.keys().isdisjoint([*words, "".join(words)])

    def _may_join(self, text: str) -> bool:
        """Whether a word may take in any sign or space of the text."""
        pieces = _PIECE.findall(text := text.replace("’", "'"))
        costs = list(map(self._cost, pieces))
        if not 0 < len(pieces) <= _MOST_PIECES or inf in costs or _ODD.search(text):
            return True
        return any(map(self._is_masked, text.casefold().split())) or self._spell(pieces, costs)

    def _cost_of(self, piece: str) -> float:
        """As it is written. Infinity for a string that nobody writes."""
        if piece.isdigit():
            return -score_of({"number": 1, "digit": len(piece)})
        is_own = piece.isascii() or self._skeleton(piece) == piece.lower()
        return -score_of(listed) if is_own and (listed := self._listed(piece)) else inf

    def _has_a_likelier_neighbour(self, piece: str) -> bool:
        lexicon, word, room = self._lexicon, piece.casefold(), self._cost(piece) + self._slack
        if room == inf or word in self._known or RISE.search(piece):
            return True
        costs, common = self._common_words(len(word))
        close = extract_iter(
            word, common[: bisect(costs, room - LEAST_SLIP)], scorer=OSA.distance, score_cutoff=1
        )
        for neighbour, distance, at in close:
            if distance and (set(word) <= set(neighbour) or costs[at] < room - LEAST_WRONG_LETTER):
                return True
        return bool(
            lexicon.sounding_like(word) & lexicon.cheaper_than(room - LEAST_WRONG_LETTER)
            or lexicon.cost_of(word[::-1]) < room + WEIGHTS["backwards"]
            or min(self._splits(word), default=inf) < room + WEIGHTS["glued"]
        )

    def _splits(self, word: str) -> Iterator[float]:
        """The least cost of two words that run together, or of a hidden word and any letters."""
        lexicon = self._lexicon
        for cut in range(1, len(word)):
            parts = head, tail = word[:cut], word[cut:]
            if head in lexicon.zipfs and tail in lexicon.zipfs:
                yield sum(map(lexicon.cost_of, parts)) + WEIGHTS["disguised"]
            for part in parts:
                if lexicon.watched.get(part, 0) > OFTEN:
                    yield lexicon.cost_of(part) - WEIGHTS["fragment"]

    def _is_masked(self, token: str) -> bool:
        """Whether the signs at its ends may be letters, as in *hit and (ash."""
        core = token.strip(_PUNCTUATION)
        letters = sum(map(str.isalpha, core))
        if letters == len(core):
            return False
        skeleton = self._skeleton(core)
        if len(skeleton) > letters and skeleton in self._lexicon.zipfs:
            return True
        words, signs = self._watched(len(core)), len(core) - letters
        return bool(
            letters and extractOne(core, words, scorer=Hamming.distance, score_cutoff=signs)
        )

    def _spell(self, pieces: Sequence[str], costs: Sequence[float]) -> bool:
        """Whether some neighbours spell a word together, or nearly spell a watched one."""
        letters = list(map(self._skeleton, pieces))
        for first, last in combinations(range(len(pieces)), 2):
            joined = "".join(letters[first : last + 1])
            if self._lexicon.cost_of(joined) < sum(costs[first : last + 1]) + self._slack:
                return True
            for word in {joined, _DOUBLED.sub("", joined)} if len(joined) > 3 else ():
                for length in range(len(word) - 1, len(word) + 2):
                    if extractOne(word, self._watched(length), scorer=OSA.distance, score_cutoff=1):
                        return True
        return False

    def _common_words_of(self, length: int) -> tuple[list[float], list[str]]:
        """The costs of the common words of about this length, and those words."""
        lexicon = self._lexicon
        lengths = np.count_nonzero(lexicon.spelt[:, :_COMMON_WORDS], axis=0)
        fits = (abs(lengths - length) < 2).tolist()
        return list(compress(lexicon.costs[1:], fits)), list(compress(lexicon.words, fits))

    def _watched_of(self, length: int) -> list[str]:
        return [word for word in self._lexicon.watched if len(word) == length]
