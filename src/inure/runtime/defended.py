"""A victim behind its defence, which is a victim again. Attacks meet what production runs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from inure.results.summary import GuardChecks
from inure.runtime.decision import Decision
from inure.runtime.scale import Logits
from inure.runtime.stages import Reading, Stage, as_read, readings_of
from inure.runtime.victim import Victim
from inure.text.spans import Texts


class Judgement(NamedTuple):
    outputs: Logits
    reading: Reading
    """The one that decided."""
    bare: Logits | None
    """The model's outputs for the text as it is written, where it was asked about that."""
    is_certified: bool = False


class Defended(Victim):
    """The model sees each text as its stages read it."""

    def __init__(
        self, victim: Victim, stages: Sequence[Stage] = (), decision: Decision | None = None
    ) -> None:
        self.victim, self.stages = victim, tuple(stages)
        self.decision = decision or victim.decision
        self.name, self.classes = victim.name, victim.classes
        self.unknown_token, self.trained_on = victim.unknown_token, victim.trained_on
        self.gives_labels_only = victim.gives_labels_only
        self.has_flat_scores, self.has_gradients = victim.has_flat_scores, victim.has_gradients
        self.on_gpu, self.is_remote = victim.on_gpu, victim.is_remote

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        return self.victim.encode(as_read(self.stages, inputs))

    def logits(self, encodings: Sequence[Any], low_precision: bool = False) -> Logits:
        return self.victim.logits(encodings, low_precision)

    def judged(self, inputs: Sequence[Texts]) -> list[Judgement]:
        readings = readings_of(self.stages, inputs)
        outputs = self.outputs([reading.texts for reading in readings])
        return [
            Judgement(row, reading, None if reading.edits else row)
            for row, reading in zip(outputs, readings, strict=True)
        ]

    def guard_checks(self) -> tuple[set[int], GuardChecks]:
        """The classes that its guard watches, and what the guard's calibration showed."""
        return set(), GuardChecks()

    def outputs(self, inputs: Sequence[Texts], low_precision: bool = False) -> Logits:
        """The inner model's, past the stages."""
        logits = self.victim.logits(self.victim.encode(inputs), low_precision)
        if not np.isfinite(logits).all():  # A comparison with a threshold would pass the text.
            raise ValueError("a score is not finite")
        return logits

    def estimated_changes(
        self, start: Texts, others: Sequence[Texts], true_class: int, wanted_class: int | None
    ) -> list[float]:
        """Between readings, so that a change which the defence undoes moves nothing."""
        first, *rest = as_read(self.stages, [start, *others])
        return self.victim.estimated_changes(first, rest, true_class, wanted_class)

    def sensitivities(self, start: Texts, others: Sequence[Texts], true_class: int) -> list[float]:
        return self.victim.sensitivities(start, others, true_class)

    def restored(self, texts: Texts) -> Texts | None:
        (read,) = as_read(self.stages, [texts])
        return self.victim.restored(read) or (read if self.stages else None)

    def defences(self) -> dict[str, str]:
        inner = self.victim.defences()
        return inner | {
            one.name: one.fingerprint() + inner.get(one.name, "") for one in self.stages
        }

    def fingerprint(self) -> str:
        return self.victim.fingerprint()

    def state(self) -> str | None:
        return self.victim.state()

    def visible(self, texts: Texts) -> tuple[int, ...]:
        return self.victim.visible(texts)

    def searches_in_low_precision(self) -> bool:
        return self.victim.searches_in_low_precision()

    def doubts(self) -> Sequence[str]:
        return self.victim.doubts()

    def under_audit(self, seed: int) -> AbstractContextManager[None]:
        return self.victim.under_audit(seed)

    def settle_classes(self) -> None:
        self.victim.settle_classes()

    def deciding(self, decision: Decision) -> "Defended":
        return type(self)(self.victim, self.stages, decision)


def with_decision(victim: Victim, decision: Decision) -> Victim:
    if decision == victim.decision:
        return victim
    return (
        victim.deciding(decision)
        if isinstance(victim, Defended)
        else Defended(victim, (), decision)
    )
