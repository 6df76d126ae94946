"""A victim behind its defence, which is a victim again. Attacks meet what production runs."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from inure.runtime.decision import Decision
from inure.runtime.scale import Logits
from inure.runtime.stages import Reading, Stage, as_read, readings_of
from inure.runtime.victim import Victim
from inure.text.spans import Texts


class _Several(NamedTuple):
    """The encoding of an input with more than one reading, or with a price."""

    encodings: tuple[Any, ...]
    prices: tuple[float, ...]


class Defended(Victim):
    """Of several readings, each class with a threshold gets the worst, less that one's price.

    Without thresholds the last reading decides.
    """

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
        return self.encode_readings(readings_of(self.stages, inputs))

    def encode_readings(self, readings: Sequence[Sequence[Reading]]) -> list[Any]:
        distinct = list(dict.fromkeys(one.texts for own in readings for one in own))
        encoded = dict(zip(distinct, self.victim.encode(distinct), strict=True))
        return [
            encoded[own[0].texts]
            if self.is_as_scored(own)
            else _Several(*zip(*((encoded[one.texts], one.price) for one in own), strict=True))
            for own in readings
        ]

    def is_as_scored(self, readings: Sequence[Reading]) -> bool:
        return len(readings) == 1 and not readings[0].price

    def guarded_classes(self) -> Sequence[int]:
        return list(self.decision.thresholds)

    def parts(self, encoding: Any) -> Sequence[Any]:
        return encoding.encodings if isinstance(encoding, _Several) else (encoding,)

    def combined(self, encoding: Any, parts: Sequence[Logits]) -> Logits:
        if not isinstance(encoding, _Several):
            return parts[0]
        if not self.guarded_classes():
            return parts[-1]
        decision, combined = self.decision, parts[0].copy()
        for at in self.guarded_classes():
            worst = max(self.evidence(parts, encoding.prices, at))
            logits = decision.logits(combined)
            logits[:] = decision.scale.with_evidence(logits, at, worst)
        return combined

    def evidence(self, parts: Sequence[Logits], prices: Sequence[float], at: int) -> list[float]:
        """Each reading's, for one class and after its price."""
        return [self.decision.evidence(one, at) - p for one, p in zip(parts, prices, strict=True)]

    def logits(self, encodings: Sequence[Any], low_precision: bool = False) -> Logits:
        scored = self.logits_of_parts(encodings, low_precision)
        return np.array([self.combined(*one) for one in zip(encodings, scored, strict=True)])

    def logits_of_parts(
        self, encodings: Sequence[Any], low_precision: bool = False
    ) -> list[list[Logits]]:
        # Repeats within one input are asked once. Those across inputs are a caller's draws.
        distinct = [list(dict.fromkeys(self.parts(encoding))) for encoding in encodings]
        logits = self.victim.logits([part for own in distinct for part in own], low_precision)
        if not np.isfinite(logits).all():  # A maximum would pass over it.
            raise ValueError("a score is not finite")
        rows = iter(logits)
        found = (dict(zip(own, islice(rows, len(own)), strict=True)) for own in distinct)
        return [
            [own[part] for part in self.parts(encoding)]
            for encoding, own in zip(encodings, found, strict=True)
        ]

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
