"""The channel model: which characters a written string may stand for, as scored features."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from math import log10
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import regex

from inure.languages.chinese.graph import SHIPPED, Graph
from inure.languages.chinese.script import is_han
from inure.languages.chinese.sounds import syllable_of
from inure.languages.chinese.vocabulary import Vocabulary
from inure.reading.chinese.tokens import UNKNOWN_LETTER

WEIGHTS_FILE = Path(__file__).parent / "weights.json"
EMOJI_FILE, SWAPS_FILE = SHIPPED.with_name("emoji.json"), SHIPPED.with_name("swaps.json")
HEAVY = "heavy "
"""Begins the name of a weight that is added to a feature's own where disguises are dense."""

_NUMERALS = "零一二两三四五六七八九十"
_TRIED_FOR_A_CHARACTER, _TRIED_FOR_A_STAND_IN = 4, 16

Feature = tuple[str, float]


class Score(NamedTuple):
    """A sum of weighted features in powers of ten, where disguises are rare and where dense."""

    light: float
    heavy: float
    features: tuple[Feature, ...]


class Options(NamedTuple):
    """The characters that a string may stand for."""

    scores: Mapping[str, Score]
    likeliest: Sequence[tuple[float, str]] = ()
    """Those that begin the likeliest words, each after its score with that of its best word."""


class Channel:
    def __init__(
        self,
        graph: Graph,
        swaps: Mapping[str, Mapping[str, float]],
        vocabulary: Vocabulary,
        weights: Mapping[str, float],
    ) -> None:
        self.graph, self._best, self._weights = graph, vocabulary.best, weights
        self._swaps = {**shipped(SWAPS_FILE), **graph.stored.edges.get("learnt", {}), **swaps}
        self.score = lru_cache(maxsize=50_000)(self._score)
        self.of_string = lru_cache(maxsize=8192)(self._of_string)
        self.of_syllable = lru_cache(maxsize=4096)(self._of_syllable)
        self.of_emoji = lru_cache(maxsize=1024)(self._of_emoji)
        self.pairs = {*graph.stored.edges.get("split", ()), *self._swaps}
        """Holds every string of two characters that may stand for one."""
        self.transposed = {word[::-1]: word for word in vocabulary.watched if len(word) == 2}
        self.masked = Options(dict.fromkeys("".join(vocabulary.watched), self.score(("mask", 1))))
        by_initial: dict[str, dict[str, Score]] = {letter: {} for letter in ascii_lowercase}
        for character in self.masked.scores:
            for reading in graph.readings(character)[:1]:
                by_initial.get(reading[0], {})[character] = self.score(("initial", 1))
        self.initials = {letter: Options(scores) for letter, scores in by_initial.items()}

    def _score(self, *features: Feature) -> Score:
        light = sum(self._weights[name] * value for name, value in features)
        more = sum(self._weights.get(HEAVY + name, 0) * value for name, value in features)
        return Score(light, light + more, features)

    def _options(self, scores: Mapping[str, Score], most: int = _TRIED_FOR_A_STAND_IN) -> Options:
        best = self._best
        ranked = [
            (score.heavy + best[meant], meant) for meant, score in scores.items() if meant in best
        ]
        return Options(scores, sorted(ranked)[-most:])

    def _of_string(self, written: str) -> Options:
        features: dict[str, tuple[Feature, ...]] = defaultdict(tuple)
        for _, meant, kind, weight in self.graph.edges_from(written):
            if kind != "learnt":
                features[meant] += _edge_features(kind, weight)
        for meant, weight in self._swaps.get(written, {}).items():
            features[meant] += _edge_features("learnt", weight)
        # 乾 is no disguise of 干, and a number is as honest in digits as in characters.
        is_a_digit = written.isnumeric() and not is_han(written)
        for meant in _NUMERALS if is_a_digit else [self.graph.simplified(written)]:
            features.pop(meant, None)
        scores = {meant: self.score(*own) for meant, own in features.items()}
        return self._options(
            scores, _TRIED_FOR_A_CHARACTER if is_han(written) else _TRIED_FOR_A_STAND_IN
        )

    def _of_syllable(self, letters: str) -> Options:
        unknown = letters.count(UNKNOWN_LETTER)
        if not unknown and letters in self.graph.syllables:
            return self.of_string(letters)
        if not 0 < 2 * unknown <= len(letters):
            return Options({})
        return self._options(
            {
                meant: self.score(*score.features, ("unknown letter", unknown))
                for syllable in filter(regex.compile(letters).fullmatch, self.graph.syllables)
                for meant, score in self.of_string(syllable).scores.items()
            }
        )

    def _of_emoji(self, emoji: str) -> Options:
        """It stands for what it shows, or for anything that sounds like that."""
        names = emoji_names(emoji)
        shown = {character: self.score(("emoji", 1)) for name in names for character in name}
        whole = self.score(("emoji", 1), ("emoji's whole name", 1))
        shown |= {name: whole for name in names if len(name) == 1}
        shown |= dict.fromkeys(self.graph.listed("symbol", emoji), whole)
        sounding = {
            meant: self.score(*score.features, ("emoji's sound", 1))
            for character, score in sorted(shown.items(), key=lambda item: item[1])
            for reading in self.graph.readings(character)[:1]
            for meant in self.graph.syllables.get(syllable_of(reading), ())
        }
        learnt = {
            meant: self.score(*_edge_features("learnt", weight))
            for meant, weight in self._swaps.get(emoji, {}).items()
        }
        return self._options(sounding | shown | learnt)


@lru_cache(maxsize=4096)
def _edge_features(kind: str, weight: float) -> tuple[Feature, ...]:
    return (kind, 1), (f"{kind} weight", round(log10(weight), 1))


def emoji_names(emoji: str) -> list[str]:
    return shipped(EMOJI_FILE).get(emoji, "").split()


@cache
def shipped(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())
