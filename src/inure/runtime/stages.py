"""What a stage of a defence is, and the stage that restores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from inure.reading.restorer import Restorer
from inure.text.spans import Edits, Texts, edit_texts


class Reading(NamedTuple):
    """One way to take an input, which the model is asked about."""

    texts: Texts
    kind: str = "written"
    edits: Edits = ()
    """Spans of the original, with what they were read as."""
    price: float = 0.0
    """Taken off its evidence, for being far-fetched."""
    window: tuple[tuple[int, int], ...] = ()
    """The spans of the original that it keeps, unless it keeps all."""


class Stage(Protocol):
    @property
    def name(self) -> str: ...

    def fingerprint(self) -> str: ...

    def readings(
        self, inputs: Sequence[Texts], earlier: Sequence[list[Reading]]
    ) -> list[list[Reading]]:
        """For each input, its readings after this stage, given those before it."""


@dataclass(frozen=True)
class Restoring:
    restorer: Restorer
    keeps_written: bool = False
    """Whether the text is still read as it was written, too."""
    segments: int | None = None
    """How many of an input's texts an attacker writes, if not all."""
    name = "restorer"

    def fingerprint(self) -> str:
        return self.restorer.fingerprint()

    def readings(
        self, inputs: Sequence[Texts], earlier: Sequence[list[Reading]]
    ) -> list[list[Reading]]:
        found = self.restorer.edits([texts[: self.segments] for texts in inputs])
        return [
            [*own[: self.keeps_written], Reading(edit_texts(texts, edits), "restored", edits)]
            if edits
            else own
            for texts, own, edits in zip(inputs, earlier, found, strict=True)
        ]


def readings_of(stages: Sequence[Stage], inputs: Sequence[Texts]) -> list[list[Reading]]:
    readings = [[Reading(texts)] for texts in inputs]
    for stage in stages:
        readings = stage.readings(inputs, readings)
    return readings


def as_read(stages: Sequence[Stage], inputs: Sequence[Texts]) -> list[Texts]:
    return [plainest(own).texts for own in readings_of(stages, inputs)]


def plainest(readings: Sequence[Reading]) -> Reading:
    """The fullest reading of the whole text among those that cost least."""
    return min((one for one in reversed(readings) if not one.window), key=lambda one: one.price)
