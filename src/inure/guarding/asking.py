"""A model's evidence for the guarded classes, while a guard is being fitted."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np
from numpy.typing import NDArray

from inure.attacks.scorer import Scorer
from inure.errors import InputError
from inure.guarding.guarded import SUREST
from inure.progress import Advance, progress
from inure.runtime.decision import Decision
from inure.runtime.scale import Scale
from inure.runtime.victim import Victim
from inure.text.spans import Texts

Evidence = NDArray[np.float64]
"""A row for each text and a column for each guarded class. NaN where the model failed."""

_AT_ONCE = 1024


class Asker:
    def __init__(self, victim: Victim, decision: Decision, classes: Sequence[int]) -> None:
        self.victim, self.decision, self.classes = victim, decision, classes
        self._scorer = Scorer(victim)
        self._exact: dict[Texts, list[float]] = {}
        self.raised: dict[Texts, tuple[int, ...]] = {}
        """By the model's own decision, for the texts that were asked about exactly."""

    def exact(self, inputs: Sequence[Texts], title: str) -> Evidence:
        new = [texts for texts in dict.fromkeys(inputs) if texts not in self._exact]
        with _progress(title, len(new)) as advance:
            for start in range(0, len(new), _AT_ONCE):
                chunk = new[start : start + _AT_ONCE]
                scores = self._scorer.exact(chunk)
                if len(chunk) > 8 and all(isinstance(score, str) for score in scores):
                    raise InputError(f"{self.victim.name} failed on every text: {scores[0]}")
                for texts, score in zip(chunk, scores, strict=True):
                    self._exact[texts] = self._evidence(score)
                    if not isinstance(score, str):
                        self.raised[texts] = self.victim.decision.raised(score)
                advance(len(chunk))
        return np.array([self._exact[texts] for texts in inputs]).reshape(-1, len(self.classes))

    def rough(self, inputs: Sequence[Texts], title: str) -> Evidence:
        """Perhaps in low precision."""
        found: list[list[float]] = []
        with _progress(title, len(inputs)) as advance:
            for start in range(0, len(inputs), 4 * _AT_ONCE):
                encodings = self.victim.encode(inputs[start : start + 4 * _AT_ONCE])
                found += map(self._evidence, self._scorer.scores(encodings))
                advance(len(encodings))
        return np.array(found).reshape(-1, len(self.classes))

    def _evidence(self, score: NDArray[np.float64] | str) -> list[float]:
        if isinstance(score, str):
            return [np.nan] * len(self.classes)
        bound = np.inf if self.decision.scale is Scale.RAW else SUREST
        return [min(max(self.decision.evidence(score, at), -bound), bound) for at in self.classes]


def _progress(title: str, total: int) -> AbstractContextManager[Advance]:
    """Fitting asks many small questions, and a bar for each would bury the large ones."""
    return progress(title, total) if total > _AT_ONCE else nullcontext(lambda _: None)
