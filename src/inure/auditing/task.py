"""The part of an audit that depends on the task: what a row's job is, and what its end means."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from inure.attacks.base import Search, Target
from inure.attacks.job import Job
from inure.attacks.scorer import TEXTS_ASKED_AGAIN, Score, Scorer
from inure.auditing.plan import Plan
from inure.data.dataset import Dataset
from inure.data.rows import Row
from inure.errors import InputError
from inure.models.replies.victim import network_of
from inure.progress import progress
from inure.results.run import Result
from inure.seeds import rng_for

_CLEAN_ROWS_AT_ONCE = 512


def clean_scores(data: Dataset, scorer: Scorer) -> list[Score]:
    scorer.look_for_noise([row.input for row in data.spread(TEXTS_ASKED_AGAIN).rows])
    scores: list[Score] = []
    with progress("Scoring clean rows", len(data.rows)) as advance:
        for start in range(0, len(data.rows), _CLEAN_ROWS_AT_ONCE):
            rows = data.rows[start : start + _CLEAN_ROWS_AT_ONCE]
            scores += scorer.exact([row.input for row in rows])
            advance(len(rows))
    if all(isinstance(score, str) for score in scores):
        raise InputError(f"{scorer.victim.name} failed on every row of {data.source}: {scores[0]}")
    return scores


class AuditTask(ABC):
    format: ClassVar[int]
    """Of the run folders that it writes."""

    def __init__(self, data: Dataset, plan: Plan, scorer: Scorer) -> None:
        self.data, self.plan, self.scorer = data, plan, scorer
        self.network = network_of(scorer.victim)
        self.trained_on = self.network.trained_on if self.network else ()
        self.clean: dict[int, Score] = {}

    def score_clean_rows(self) -> None:
        if self.network and self.network.noise:
            seed = rng_for(self.plan.seed, "noise").getrandbits(63)
            self.network.noise.generator.manual_seed(seed)
        scores = clean_scores(self.data, self.scorer)
        self.clean = {row.index: score for row, score in zip(self.data.rows, scores, strict=True)}

    def search(self, row: Row, attack: str, margin: float) -> Search:
        victim, plan = self.scorer.victim, self.plan
        target = Target(
            row,
            margin,
            victim.visible(row.input),
            victim.unknown_token,
            plan.max_queries,
            rng_for(plan.seed, row.index, attack),
            victim.has_flat_scores,
        )
        return plan.search(attack, target)

    @abstractmethod
    def setup(self) -> dict[str, Any]: ...

    @abstractmethod
    def job(self, row: Row, attack: str) -> Job: ...

    @abstractmethod
    def findings(self, job: Any) -> Result:
        """The task's own keys of a result line."""

    @abstractmethod
    def figures(self, results: Sequence[Result]) -> dict[str, Any]: ...

    @abstractmethod
    def flags_before(self) -> Iterator[str]: ...

    @abstractmethod
    def flags_after(self, figures: dict[str, Any], first_error: str | None) -> Iterator[str]: ...
