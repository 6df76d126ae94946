"""How a victim's outputs become the scores that its owner sees, and evidence that adds up."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from inure.numerics import expit, logit, softmax

Logits = NDArray[np.float64]
"""A victim's outputs: a column for each class, on its `Scale`."""

_NEAREST_TO_CERTAIN = 1e-15


class Scale(StrEnum):
    SOFTMAX = "softmax"
    SIGMOID = "sigmoid"
    LOG = "log"
    """The logarithms of probabilities that exclude each other."""
    PROBABILITY = "probability"
    """Probabilities that do not."""
    RAW = "raw"

    def scores(self, logits: Logits) -> Logits:
        match self:
            case Scale.SOFTMAX:
                return softmax(logits, axis=-1)
            case Scale.SIGMOID:
                return expit(logits)
            case Scale.LOG:
                return np.exp(logits)
        return logits

    def evidence(self, logits: Logits, at: int) -> float:
        """One class's log-odds, which unlike a probability never saturate. Raw scores stay raw."""
        own = float(logits[at])
        if self is Scale.SOFTMAX or (self is Scale.LOG and own > -1e-3):
            return own - float(np.logaddexp.reduce(np.delete(logits, at)))
        if self is Scale.LOG:
            return own - float(np.log(-np.expm1(own)))
        return self.evidence_of(own) if self is Scale.PROBABILITY else own

    def evidence_of(self, score: float) -> float:
        if self is Scale.RAW:
            return score
        return float(logit(min(max(score, _NEAREST_TO_CERTAIN), 1 - _NEAREST_TO_CERTAIN)))

    def score_of(self, evidence: float) -> float:
        return evidence if self is Scale.RAW else float(expit(evidence))

    def with_evidence(self, logits: Logits, at: int, evidence: float) -> Logits:
        """A copy in which one class has that evidence."""
        changed = logits.copy()
        if self in (Scale.SOFTMAX, Scale.LOG):
            changed[at] = evidence + np.logaddexp.reduce(np.delete(logits, at))
            return changed - np.logaddexp.reduce(changed)
        changed[at] = self.score_of(evidence) if self is Scale.PROBABILITY else evidence
        return changed
