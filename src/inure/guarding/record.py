"""`guard.json`: all that a guard has learnt. It holds data only."""

from pathlib import Path

from pydantic import Field, ValidationError

from inure.errors import InputError
from inure.folders import read_json, write_json
from inure.guarding.guarded import Bounded, Guarded
from inure.guarding.guesses import Guessing
from inure.guarding.settings import GuardSettings
from inure.guarding.windows import Windowing, WindowPlan
from inure.languages.guessing.known import Guessers
from inure.languages.guessing.vocabulary import Vocabulary
from inure.reading.restorer import Restorer
from inure.runtime.answer_form import AnswerForm
from inure.runtime.decision import Decision
from inure.runtime.stages import Restoring, Stage
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.settings import Settings

GUARD, _FORMAT = "guard.json", 1


class ModelRecord(Settings):
    """How to find the guarded model again, and to tell it from another."""

    name: str
    place: str | None = None
    """A hub name or a folder. Any other model is handed in again."""
    fingerprint: str | None = None
    form: AnswerForm | None = None
    """Of a function's or a service's answers."""
    prompt: str | None = None
    width: int = 1
    """2 for a model of pairs."""
    probes: dict[str, float] = Field(default_factory=dict)
    """Its evidence for some plain texts."""


class Calibration(Settings):
    rows: int
    false_positive_rate: float
    """On those benign rows."""
    interval: list[float]


class GuardRecord(Settings):
    format: int = _FORMAT
    model: ModelRecord
    classes: list[str]
    decision: Decision
    shifts: dict[int, float]
    """For each guarded class, what is taken off its evidence."""
    surcharges: dict[int, float] = Field(default_factory=dict)
    """What is also taken off in all readings but the written one."""
    calibration: dict[str, Calibration]
    settings: GuardSettings
    unit: float
    """Of prices: the spread of the model's evidence."""
    languages: list[str]
    windows: WindowPlan
    vocabulary: Vocabulary

    @staticmethod
    def read(folder: Path) -> "GuardRecord":
        try:
            return GuardRecord.model_validate(read_json(folder / GUARD, _FORMAT))
        except ValidationError as error:
            fault = error.errors()[0]
            where = " / ".join(map(str, fault["loc"]))
            raise InputError(f"{folder / GUARD} is damaged: {where}: {fault['msg']}.") from None

    def write(self, folder: Path) -> None:
        write_json(folder / GUARD, self.model_dump(mode="json"))

    def stages(self, restorer: Restorer) -> list[Stage]:
        settings, stages = self.settings, list[Stage]()
        if settings.restore:
            stages.append(Restoring(restorer, keeps_written=True))
        if settings.guess:
            guesser = Guessers(self.languages, self.vocabulary, restorer.learnt.rewrites)
            prices = self.unit * settings.guess_price, self.unit * settings.toll
            stages.append(
                Guessing(
                    guesser,
                    self.vocabulary.heat,
                    *prices,
                    fingerprint(self.vocabulary.model_dump(), prices),
                )
            )
        if settings.windows:
            stages.append(Windowing(self.windows, self.vocabulary.heat))
        return stages

    def around(self, victim: Victim, restorer: Restorer) -> Guarded:
        bounded = Bounded(self.stages(restorer), self.settings.max_characters)
        return Guarded(victim, [bounded], self.decision, self.shifts, self.surcharges, self.unit)
