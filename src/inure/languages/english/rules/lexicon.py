"""Which words exist, how likely each is, and which lie within two typos of a string."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from inure.languages.english.dictionary import attested, dictionary, word_pairs

# All on the Zipf scale, where 3 is once in a million words.
_COMMON_ENOUGH_TO_BE_A_WORD = 3.3
_RAREST_CORRECTION = 1.8
_UNATTESTED = 0.5
_UNLISTED_WORDS = 6.5
# The size of the corpus behind `word_pairs`, as a power of ten.
_PAIR_CORPUS = 13.3
_WORD = regex.compile(r"(?<![\w@'])[a-z]{1,30}(?:'[a-z]{1,2})?(?!\w)")


class Lexicon:
    """General English, plus the words and word pairs of one task's training texts."""

    def __init__(
        self, words: Mapping[str, int] | None = None, pairs: Mapping[str, int] | None = None
    ) -> None:
        self.words = dict(words or {})
        self.pairs = dict(pairs or {})
        self._total = sum(self.words.values())
        # A small task says little about frequencies.
        self._task_weight = self._total / (self._total + 20_000)

    @classmethod
    def learn(cls, texts: Iterable[str]) -> "Lexicon":
        words: Counter[str] = Counter()
        pairs: Counter[str] = Counter()
        for text in texts:
            found = _WORD.findall(text.lower().replace("’", "'"))
            words.update(found)
            pairs.update(map(" ".join, pairwise(found)))
        return cls(dict(words.most_common(200_000)), dict(pairs.most_common(300_000)))

    def knows(self, word: str) -> bool:
        return (
            word in dictionary()
            or word in self.words
            or attested().get(word, 0) >= _COMMON_ENOUGH_TO_BE_A_WORD
        )

    def frequency(self, word: str) -> float:
        general = 10 ** attested().get(word, _UNATTESTED)
        in_task = 1e9 * self.words.get(word, 0) / max(self._total, 1)
        return math.log10(self._task_weight * in_task + (1 - self._task_weight) * general)

    def attraction(self, first: str, second: str) -> float:
        """How many powers of ten likelier the pair is than chance, between 0 and 2.5."""
        pair, lift = f"{first} {second}", 0.0
        if count := word_pairs().get(pair):
            chance = sum(attested().get(word, _UNATTESTED) - 9 for word in (first, second))
            lift = math.log10(count) - _PAIR_CORPUS - chance
        if count := self.pairs.get(pair):
            expected = self.words[first] * self.words.get(second, 1) / self._total
            lift = max(lift, math.log10(1 + count / (expected + 0.2)))
        return min(max(lift, 0), 2.5)

    def is_common_pair(self, first: str, second: str) -> bool:
        pair = f"{first} {second}"
        return pair in word_pairs() or self.pairs.get(pair, 0) > 1

    def within(self, typed: str, distance: int) -> list[str]:
        """The words that `typed` could be a misspelling of."""
        words, lengths, letters = self._index
        near = slice(*np.searchsorted(lengths, [len(typed) - distance, len(typed) + distance + 1]))
        own = _letter_set(typed)
        # A typo adds at most one letter to a word's set of letters, and takes at most one away.
        possible = (np.bitwise_count(letters[near] & ~own) <= distance) & (
            np.bitwise_count(own & ~letters[near]) <= distance
        )
        matches = process.extract(
            typed, words[near][possible], scorer=OSA.distance, score_cutoff=distance, limit=None
        )
        return [word for word, _, _ in matches]

    @cached_property
    def _index(self) -> tuple[NDArray[np.object_], NDArray[np.int64], NDArray[np.uint32]]:
        words = sorted(
            sorted([*_general_words(), *self.words.keys() - _general_words().keys()]), key=len
        )
        lengths = np.array([len(word) for word in words])
        codes = np.frombuffer("".join(words).encode("ascii", "replace"), np.uint8)
        bits = np.uint32(1) << (codes & 31)
        letters = np.bitwise_or.reduceat(bits, np.cumsum(lengths) - lengths)
        return np.array(words, dtype=object), lengths, letters


@cache
def _general_words() -> dict[str, None]:
    """Those worth correcting to, in order, which makes each task's own sorting quick."""
    general = attested()
    targets = {word for word in dictionary() if general.get(word, 0) >= _RAREST_CORRECTION}
    for word, frequency in general.items():  # Commonest first.
        if frequency < _COMMON_ENOUGH_TO_BE_A_WORD:
            break
        if len(word) > 3 and _WORD.fullmatch(word):
            targets.add(word)
    return dict.fromkeys(sorted(targets))


def _letter_set(word: str) -> np.uint32:
    return np.uint32(sum({1 << (ord(letter) & 31) for letter in word}))


def frequency_as_written(word: str) -> float:
    """How often people write this string on purpose, judged by its letters if no list has it."""
    if word in attested():
        return attested()[word]
    return _UNLISTED_WORDS + float(_letter_model()[_trigrams(f"  {word} ")].sum())


def is_another_language(words: list[str], lexicon: Lexicon) -> bool:
    english = sum(map(lexicon.knows, words))
    if len(words) < 3 or english >= 0.8 * len(words):
        return False
    return any(
        sum(word in attested(language, "small") for word in words)
        >= max(english + 2, 0.8 * len(words))
        for language in ("es", "fr", "de", "pt", "it", "nl")
    )


@cache
def _letter_model() -> NDArray[np.float64]:
    """log10 of each letter's chance after the two before it, over all attested words."""
    counts = np.bincount(_trigrams("  ".join(["", *attested(), ""])), minlength=32**3) + 0.1
    table = counts.reshape(-1, 32)
    return np.log10(table / table.sum(axis=1, keepdims=True)).ravel()


def _trigrams(text: str) -> NDArray[np.int32]:
    codes = np.frombuffer(text.encode("ascii", "replace"), np.uint8).astype(np.int32) & 31
    return codes[:-2] << 10 | codes[1:-1] << 5 | codes[2:]
