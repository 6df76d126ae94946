"""A victim behind a guard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inure.runtime.decision import Decision
from inure.runtime.defended import Defended
from inure.runtime.scale import Logits, Scale
from inure.runtime.stages import Reading, Stage, readings_of
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.text.spans import Texts

SUREST = 20.0
"""The most log-odds that count, so that a price can still be told from 1 as a probability."""
TOO_LONG = "too long"
_SHOWN_OF_A_LONG_TEXT, _PAST_ANY_THRESHOLD = 200, 1e6


@dataclass(frozen=True)
class Bounded:
    """The other stages, for texts within the bound on their work. Any other text is flagged."""

    stages: Sequence[Stage]
    max_characters: int
    name = "guard"

    def fingerprint(self) -> str:
        return fingerprint([stage.fingerprint() for stage in self.stages], self.max_characters)

    def readings(
        self, inputs: Sequence[Texts], earlier: Sequence[list[Reading]]
    ) -> list[list[Reading]]:
        fits = [sum(map(len, texts)) <= self.max_characters for texts in inputs]
        read = iter(
            readings_of(self.stages, [one for one, ok in zip(inputs, fits, strict=True) if ok])
        )
        return [
            next(read)
            if ok
            else [
                Reading(
                    tuple(text[:_SHOWN_OF_A_LONG_TEXT] for text in texts),
                    TOO_LONG,
                    (),
                    -_PAST_ANY_THRESHOLD,
                )
            ]
            for texts, ok in zip(inputs, fits, strict=True)
        ]


class Guarded(Defended):
    """Its scores are shifted, so that the model's own threshold keeps its false-positive rate."""

    is_guarded = True

    def __init__(
        self,
        victim: Victim,
        stages: Sequence[Stage],
        decision: Decision,
        shifts: Mapping[int, float],
        surcharges: Mapping[int, float],
        unit: float,
    ) -> None:
        super().__init__(victim, stages, decision)
        self.shifts, self.surcharges, self.unit = shifts, surcharges, unit
        self.flags: Sequence[str] = ()

    def is_as_scored(self, readings: Sequence[Reading]) -> bool:
        return False

    def guarded_classes(self) -> Sequence[int]:
        return list(self.shifts)

    def evidence(self, parts: Sequence[Logits], prices: Sequence[float], at: int) -> list[float]:
        own = (self.decision.evidence(one, at) for one in parts)
        shift, bound = self.shifts[at], float("inf") if self.decision.scale is Scale.RAW else SUREST
        charged = [prices[0], *(price + self.surcharges.get(at, 0.0) for price in prices[1:])]
        return [
            min(min(max(one, -bound), bound) - price - shift, 2 * bound)
            for one, price in zip(own, charged, strict=True)
        ]

    def visible(self, texts: Texts) -> tuple[int, ...]:
        has_windows = any(
            inner.name == "windows"
            for stage in self.stages
            for inner in getattr(stage, "stages", ())
        )
        return tuple(map(len, texts)) if has_windows else super().visible(texts)

    def doubts(self) -> Sequence[str]:
        return [*super().doubts(), *self.flags]

    def deciding(self, decision: Decision) -> "Guarded":
        return Guarded(self.victim, self.stages, decision, self.shifts, self.surcharges, self.unit)
