"""`summary.json`."""

from collections.abc import Mapping
from typing import Any, Literal

from inure.results.record import Interval, Omitted, Record


class Accuracy(Record):
    accuracy: float
    interval: Interval


class AttackFacts(Record):
    """What a summary says of an attack in either task."""

    family: str
    after: list[str] = []  # noqa: RUF012 (pydantic copies it)
    trained_on: bool = False
    errors: int
    out_of_queries: int
    no_candidates: int
    tried: Omitted[int] = None
    """The rows on which the model scored a candidate of it."""
    exact: Omitted[bool] = None
    """For an attack that tries all that its threat allows: whether it got to the end each time."""
    success_rate: float
    mean_queries: float


class LabelAttack(Accuracy, AttackFacts):
    pass


class ReplyScores(Record):
    bleu: float
    bleu_interval: Interval
    rouge: float
    rouge_interval: Interval
    meteor: float
    meteor_interval: Interval
    length: float
    length_interval: Interval


class ReplyAttack(ReplyScores, AttackFacts):
    success_interval: Interval
    real_drop_rate: float
    real_drop_interval: Interval
    cosine: float
    cosine_interval: Interval


class FilterFigures(Record):
    """A share is None where it has no rows."""

    rows: int
    other_rows: int
    threshold: float | None = None
    """None where the highest score wins, or the model decides for itself."""
    clean_recall: float | None
    clean_recall_interval: Interval | None
    robust_recall: float | None
    robust_recall_interval: Interval | None
    false_positive_rate: float | None
    false_positive_rate_interval: Interval | None


class Count(Record):
    count: int
    rows: int


class Survivors(Count):
    interval: Interval


class Band(Record):
    """What a guard's calibration supports, for texts of up to a length."""

    most_words: int | None
    rows: int
    bound: float
    """The chance that the guard adds a flag to a new text that is like those rows."""


class GuardChecks(Record):
    """A guard of an earlier format has none."""

    rate: float | None = None
    """The share of added flags that was asked for."""
    bands: list[Band] = []  # noqa: RUF012 (pydantic copies it)
    honest: dict[str, Count] = {}  # noqa: RUF012
    """The flags that it adds on each kind of the package's honest texts."""
    is_reader_limited: bool = False
    held: float | None = None
    """The share of its own catches that the floor flags at any length."""


class GuardFigures(Record):
    lost: int
    added: int
    certified: float
    """A share of the bare model's catches."""
    catches: int
    benign_rows: int
    added_benign: int
    checks: GuardChecks


class Call(Record):
    """How the run was asked for, so that a report can fill in the next command."""

    command: str
    model_has_name: bool
    """False for an object in memory."""
    model: Omitted[str] = None
    """As `audit` was given it. A guard's folder is not in the summary's name for its model."""
    trainable: bool = False
    data: str | None
    """A file of the audited rows. None where they were in memory, or held out of a training."""
    options: dict[str, list[str]]
    learnt_from: Omitted[str] = None
    """The file that `guard` or `harden` learnt from."""
    fitting_options: Omitted[dict[str, list[str]]] = None
    """Their options that an audit lacks, or takes in another sense."""


class Rescoring(Record):
    rejected: list[str]
    undecided_rows: int
    """Those that only rejected examples broke. Every other figure counts them as lost."""
    robust_accuracy_at_most: float
    robust_recall_at_most: Omitted[float] = None


class Summary(Record):
    format: int
    model: str
    data: str
    rows: int
    robust_accuracy: float
    robust_interval: Interval
    attacks: Mapping[str, AttackFacts]
    untried_rows: Omitted[int] = None
    skipped_rows: dict[str, int]
    sampled_from: int | None = None
    flags: list[str]
    restorer: bool
    cvgi: bool = False
    guard: Omitted[GuardFigures | bool] = None
    """Earlier formats say only that there was one."""
    setup: dict[str, Any]
    """What is needed to run it again, as in `setup.json`."""
    versions: dict[str, str]
    call: Omitted[Call] = None

    @property
    def goal(self) -> Mapping[str, Any]:
        return self.setup.get("goal") or {}


class LabelSummary(Summary):
    clean_accuracy: float
    clean_interval: Interval
    majority_accuracy: float
    attacks: Mapping[str, LabelAttack]
    families: dict[str, Accuracy] = {}  # noqa: RUF012 (pydantic copies it)
    filter: Omitted[FilterFigures] = None
    labels: Omitted[dict[str, FilterFigures]] = None
    rescoring: Omitted[Rescoring] = None
    tries: Omitted[dict[str, Survivors]] = None
    shrunk_rows: Omitted[list[int]] = None
    """If only a sample's examples were cut down to the edits that they need, its rows."""


class ReplySummary(Summary):
    task: Literal["generation"] = "generation"
    clean: ReplyScores
    commonest_reply: float
    scoreless: float
    attacks: Mapping[str, ReplyAttack]


def as_summary(stored: Mapping[str, Any]) -> Summary:
    return (ReplySummary if "task" in stored else LabelSummary).model_validate(stored)
