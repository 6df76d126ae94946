"""What a stage of a defence is, and the stage that restores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from inure.reading.restorer import Restorer
from inure.text.spans import Edits, Texts, edit_texts


class Reading(NamedTuple):
    """One way to take an input."""

    texts: Texts
    kind: str = "written"
    edits: Edits = ()
    """Spans of the original, with what they were read as."""
    window: tuple[tuple[int, int], ...] = ()
    """The span of the original that a guard's floor weighed, unless it weighed all."""
    terms: tuple[str, ...] = ()
    """What that floor weighed, the heaviest first."""


class Stage(Protocol):
    @property
    def name(self) -> str: ...

    def fingerprint(self) -> str: ...

    def readings(self, earlier: Sequence[Reading]) -> list[Reading]:
        """Each input's reading after this stage, given the one before it."""


@dataclass(frozen=True)
class Restoring:
    restorer: Restorer
    segments: int | None = None
    """How many of an input's texts an attacker writes, if not all."""
    name = "restorer"

    def fingerprint(self) -> str:
        return self.restorer.fingerprint()

    def readings(self, earlier: Sequence[Reading]) -> list[Reading]:
        found = self.restorer.edits([reading.texts[: self.segments] for reading in earlier])
        return [
            Reading(edit_texts(reading.texts, edits), "restored", edits) if edits else reading
            for reading, edits in zip(earlier, found, strict=True)
        ]


def readings_of(stages: Sequence[Stage], inputs: Sequence[Texts]) -> list[Reading]:
    readings = list(map(Reading, inputs))
    for stage in stages:
        readings = stage.readings(readings)
    return readings


def as_read(stages: Sequence[Stage], inputs: Sequence[Texts]) -> list[Texts]:
    return [reading.texts for reading in readings_of(stages, inputs)]
