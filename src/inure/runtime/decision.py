"""From a victim's outputs to its labels. Audits, `predict` and the server all ask this."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import Field, model_validator

from inure.errors import InputError
from inure.runtime.scale import Logits, Scale
from inure.settings import Settings

_ROUNDING = 1e-12
"""A score that equals its threshold may come back from a logarithm a bit below it."""
_PAST_THE_HIGHEST = 1e-3


class Decision(Settings):
    """By default the highest score. A class with a threshold is raised at that score or above."""

    scale: Scale = Scale.SOFTMAX
    multi_label: bool = False
    thresholds: dict[int, float] = Field(default_factory=dict)
    follows_model: bool = False
    """The outputs are twice as wide: the scores, then 1 for each label that the model chose."""

    @model_validator(mode="after")
    def _check_thresholds(self) -> "Decision":
        for threshold in self.thresholds.values():
            if not math.isfinite(threshold) or (
                self.scale is not Scale.RAW and not 0 <= threshold <= 1
            ):
                raise ValueError(f"no score reaches a threshold of {threshold}")
        return self

    def with_thresholds(self, thresholds: Mapping[int, float]) -> "Decision":
        kept = self.thresholds if self.multi_label or not thresholds else {}
        return self.model_copy(update={"thresholds": {**kept, **thresholds}})

    def logits(self, outputs: Logits) -> Logits:
        return outputs[..., : outputs.shape[-1] // 2] if self.follows_model else outputs

    def scores(self, outputs: Logits) -> Logits:
        """On the scale on which the model gives them."""
        return self.scale.scores(self.logits(outputs))

    def evidence(self, outputs: Logits, at: int) -> float:
        return self.scale.evidence(self.logits(outputs), at)

    def threshold(self, at: int) -> float | None:
        """None where the highest score wins, or the model decides for itself."""
        if at in self.thresholds or not self.multi_label or self.follows_model:
            return self.thresholds.get(at)
        return self.scale.score_of(0.0)

    def raised(self, outputs: Logits) -> tuple[int, ...]:
        """Exactly one class, unless the model is multi-label."""
        logits = self.logits(outputs)
        if self.multi_label:
            return tuple(at for at in range(len(logits)) if self._is_raised(outputs, at))
        if not self.thresholds:
            return (int((outputs[len(logits) :] if self.follows_model else logits).argmax()),)
        (watched,) = self.thresholds
        if self._is_raised(outputs, watched):
            return (watched,)
        return (max((at for at in range(len(logits)) if at != watched), key=logits.__getitem__),)

    def lead(self, outputs: Logits, at: int) -> float:
        """How far the class is from losing its label: what a search brings below zero."""
        logits = self.logits(outputs).tolist()
        if self.multi_label or at in self.thresholds:
            bar = self.threshold(at)
            lead = self.evidence(outputs, at) - (0 if bar is None else self.scale.evidence_of(bar))
        else:
            skipped = {at, *self.thresholds}
            rivals = [logits[at] - own for other, own in enumerate(logits) if other not in skipped]
            lead = min([*rivals, *(-self.lead(outputs, watched) for watched in self.thresholds)])
        is_overruled = self.follows_model and lead >= 0 and at not in self.raised(outputs)
        return -_ROUNDING if is_overruled else lead

    def raising(self, outputs: Logits, at: int, lead: float) -> Logits:
        """A copy that raises the class by at least that lead, and lowers no other raised label."""
        changed, scale = outputs.copy(), self.scale
        logits = self.logits(changed)
        if (threshold := self.threshold(at)) is not None:
            tie = scale.evidence_of(threshold)
        elif self.multi_label:
            tie = 0.0
        elif scale in (Scale.SOFTMAX, Scale.LOG):
            rivals = np.delete(logits, at)
            tie = rivals.max() - np.logaddexp.reduce(rivals)
        else:
            tie = max(scale.evidence(logits, other) for other in range(len(logits)) if other != at)
        if scale.evidence(logits, at) < tie + lead:
            logits[:] = scale.with_evidence(logits, at, tie + lead)
        if scale is Scale.PROBABILITY and threshold is None and not self.multi_label:
            # No probability can pass a rival of 1, so that one gives way.
            rivals = np.arange(len(logits)) != at
            np.minimum(logits, np.nextafter(logits[at], 0), out=logits, where=rivals)
        if self.follows_model:
            chosen = changed[len(logits) :]
            chosen *= self.multi_label
            chosen[at] = 1
        return changed

    def _is_raised(self, outputs: Logits, at: int) -> bool:
        if (threshold := self.threshold(at)) is None:
            return bool(outputs[len(outputs) // 2 + at] > 0.5)
        return bool(self.scores(outputs)[at] >= threshold - _ROUNDING * abs(threshold))


def rows_needed(rate: float) -> int:
    """With fewer benign rows, not even one false positive could be allowed."""
    return math.ceil(round(1 / rate, 9))


def check_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < 1:
        raise InputError(f"--false-positive-rate is a share above 0 and below 1, not {rate}.")


def bar_for(benign: Sequence[float], rate: float) -> float:
    """The evidence that a share `rate` of new benign texts is expected to reach, or fewer."""
    ranked = sorted(benign, reverse=True)
    # A new text falls into each of the n + 1 gaps between n scores with the same chance.
    passed = ranked[min(max(math.floor((len(ranked) + 1) * rate - 0.5), 0), len(ranked) - 1)]
    # Batching moves a score in its last digits, so near ties are ties.
    higher = [one for one in ranked if one > passed + _PAST_THE_HIGHEST * 1e-2]
    return (passed + higher[-1]) / 2 if higher else passed + _PAST_THE_HIGHEST
