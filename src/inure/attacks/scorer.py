"""The only place where attacks reach the model: cached, and with failures kept to their text."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

import numpy as np

from inure.data.rows import Row
from inure.errors import describe
from inure.runtime.scale import Logits
from inure.runtime.victim import Outage, Victim
from inure.text.spans import Texts

Score = Logits | str
"""An input's logits, or why it has none."""

_DRAWS, _DRAWS_OF_A_REPLY = (20, 100), (4, 16)
"""Of a randomised model: in a search, and to confirm an example."""
_CACHED_SCORES = 300_000
TEXTS_ASKED_AGAIN, _TIMES_ASKED = 12, 4
QUERIES_FOR_NOISE = TEXTS_ASKED_AGAIN * _TIMES_ASKED


class Scorer:
    def __init__(self, victim: Victim, same_weights: "Scorer | None" = None) -> None:
        self.victim = victim
        self.is_randomised = False
        self._low_precision = victim.searches_in_low_precision()
        self.draws = _DRAWS if victim.classes else _DRAWS_OF_A_REPLY
        # Keyed by hash, so that long texts cost no memory. Whatever breaks a row is scored afresh.
        self._cache: OrderedDict[int, Score] = (
            same_weights._cache if same_weights else OrderedDict()
        )

    def keep_full_precision(self) -> None:
        self._low_precision = False

    def look_for_noise(self, inputs: Sequence[Texts]) -> None:
        """If the model answers one batch in two ways, every later score is a mean over draws."""
        encodings = self.victim.encode(list(islice(cycle(inputs), TEXTS_ASKED_AGAIN)))
        # A service's batching makes its scores jitter, which is not worth twenty paid draws.
        jitter = 0.05 if self.victim.is_remote else 1e-4
        for answers in zip(*(self._run(encodings) for _ in range(_TIMES_ASKED)), strict=True):
            draws = _stacked([answer for answer in answers if not isinstance(answer, str)])
            if draws.size and np.ptp(draws, axis=0).max() > jitter * np.abs(draws).max():
                self.is_randomised = True

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        return self.victim.encode(inputs)

    def to_attack(self, row: Row, score: Logits, classes: Sequence[int]) -> tuple[Row, Logits]:
        """What an attacker must change of a row with those classes, and where a search starts."""
        return row, score

    def scores(self, encodings: Sequence[Any]) -> list[Score]:
        """For a search. They may be worked out in half precision."""
        keys = [hash(encoding) for encoding in encodings]
        new = {key: one for key, one in zip(keys, encodings, strict=True) if key not in self._cache}
        self._cache.update(
            zip(new, self._mean(list(new.values()), self._low_precision), strict=True)
        )
        scores = [self._cache[key] for key in keys]
        while len(self._cache) > _CACHED_SCORES:
            self._cache.popitem(last=False)
        return scores

    def exact(self, inputs: Sequence[Texts]) -> list[Score]:
        """At the model's own precision."""
        encodings = self.victim.encode(inputs)
        scores = self._mean(encodings, False)
        self._cache.update(zip(map(hash, encodings), scores, strict=True))
        return scores

    def alone(self, texts: Texts) -> list[Score]:
        """Fresh draws at the model's own precision, free of the cache and of others' padding."""
        encodings = self.victim.encode([texts])
        draws = self.draws[1] if self.is_randomised else 1
        return [self._run(encodings)[0] for _ in range(draws)]

    def _mean(self, encodings: Sequence[Any], low_precision: bool) -> list[Score]:
        if not self.is_randomised:
            return self._run(encodings, low_precision)
        runs = [self._run(encodings, low_precision) for _ in range(self.draws[0])]
        return [mean_of(draws) for draws in zip(*runs, strict=True)]

    def _run(self, encodings: Sequence[Any], low_precision: bool = False) -> list[Score]:
        if not encodings:
            return []
        try:
            logits = self.victim.logits(encodings, low_precision)
        except Outage:
            raise
        except Exception as error:  # A user's function may raise anything.
            if len(encodings) == 1:
                return self._run(encodings) if low_precision else [describe(error)]
            # Halving finds the text at fault, and also gets past a batch too large for memory.
            middle = len(encodings) // 2
            return self._run(encodings[:middle], low_precision) + self._run(
                encodings[middle:], low_precision
            )
        is_finite = [np.isfinite(row).all() for row in logits]
        if low_precision and not all(is_finite):  # Half precision overflows in some models.
            return self._run(encodings)
        pairs = zip(logits, is_finite, strict=True)
        return [row if is_usable else "a score is not finite" for row, is_usable in pairs]


def mean_of(draws: Sequence[Score]) -> Score:
    """Or the first failure among them."""
    faults = [draw for draw in draws if isinstance(draw, str)]
    return faults[0] if faults else _stacked([d for d in draws if not isinstance(d, str)]).mean(0)


def _stacked(draws: Sequence[Logits]) -> Logits:
    """A model that gives labels has more classes once it has named a new one."""
    width = max(map(len, draws), default=0)
    return np.array(
        [d if len(d) == width else np.pad(d, (0, width - len(d)), "minimum") for d in draws]
    )
