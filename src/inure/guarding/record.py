"""`guard.json`: all that a guard has learnt. It holds data only."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field, model_validator

from inure.folders import write_json
from inure.guarding.floor import Floor, Score
from inure.guarding.rereading import Rereader, guard_readers
from inure.guarding.rule import Rule
from inure.guarding.settings import GuardSettings
from inure.languages.known import code_named
from inure.reading import weights
from inure.reading.learnt import Learnt
from inure.results.summary import GuardChecks
from inure.runtime.answer_form import AnswerForm
from inure.runtime.decision import Decision
from inure.settings import Settings

GUARD, FORMAT = "guard.json", 2
_LEAST_SHARE_HELD = 0.25


class ModelRecord(Settings):
    """How to find the guarded model again, and to tell it from another."""

    name: str
    place: str | None = None
    """A hub name or a folder. Any other model is handed in again."""
    fingerprint: str | None = None
    form: AnswerForm | None = None
    """Of a function's or a service's answers."""
    prompt: str | None = None
    width: int = Field(1, ge=1, le=2)
    """2 for a model of pairs."""
    probes: dict[str, float] = Field(default_factory=dict)
    """Its log-odds for some texts."""
    drift: Score = 0
    """How far those may move."""


class GuardRecord(Settings):
    format: int = FORMAT
    model: ModelRecord
    classes: list[str]
    decision: Decision
    """The model's own rule, or the thresholds that its owner asked for."""
    settings: GuardSettings
    unit: float = Field(gt=0)
    """The spread of the model's log-odds, in which the guard gives its own flags their scores."""
    languages: list[str]
    reader: int = weights.VERSION
    """The version of the reader's weights that it was calibrated with."""
    least_probability: float = Field(gt=0, le=1)
    least_recovered: Score
    slack: Score = 0
    checks: GuardChecks
    floors: dict[int, Floor] = Field(min_length=1)
    """For each guarded class."""
    watched: dict[str, Score]
    """How much each word means to the filter, up to 3."""

    @model_validator(mode="after")
    def _check_classes(self) -> "GuardRecord":
        if not {*self.floors, *self.decision.thresholds} <= set(range(len(self.classes))):
            raise ValueError("a floor or a threshold is for none of its classes")
        return self

    def write(self, folder: Path) -> None:
        write_json(folder / GUARD, self.model_dump(mode="json"))

    def rule(self, learnt: Learnt) -> Rule:
        codes = list(map(code_named, self.languages))
        readers = guard_readers(codes, learnt, self.watched) if self.settings.guess else None
        rereader = Rereader(readers, self.watched, self.least_probability)
        return Rule(self.floors, rereader, self.unit, self.least_recovered, self.slack)

    def doubts(self) -> Iterator[str]:
        if self.reader != weights.VERSION:
            yield (
                "guard_reader: This guard was calibrated with another release's reader, so its "
                "stated rate may be off. Run `inure guard` again."
            )
        if self.checks.is_reader_limited:
            yield (
                "guard_readings: Too many benign texts are flagged once they are restored, "
                "so the guard asks about few second readings, and light disguises get through. "
                "Check the benign rows for missed abuse, or raise --added-false-positive-rate."
            )
        held = self.checks.held
        if self.settings.windows and held is not None and held < _LEAST_SHARE_HELD:
            yield (
                f"guard_floor: In a long text the floor holds only {held:.0%} of the catches that "
                "it was fitted on, because honest texts hold the same words. So padding will get "
                "most of them through. A higher --added-false-positive-rate trades that off."
            )
