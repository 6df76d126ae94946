"""The part of an audit that depends on the task: what a row's job is, and what its end means."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from inure.attacks.base import Target
from inure.attacks.job import Job
from inure.attacks.mail import content_of, in_message, letter_in
from inure.attacks.scorer import TEXTS_ASKED_AGAIN, Score, Scorer
from inure.auditing.plan import Plan
from inure.data.dataset import Dataset
from inure.data.rows import Row
from inure.errors import InputError
from inure.progress import progress
from inure.results.lines import Line
from inure.results.summary import Summary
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
    def __init__(self, data: Dataset, plan: Plan, scorer: Scorer) -> None:
        self.data, self.plan, self.scorer = data, plan, scorer
        self.clean: dict[int, Score] = {}
        contents = [content_of(turn) for row in data.rows for turn in row.by_turn()]
        for attack in plan.attacks.values():
            attack.learn_from(contents)
            if attack.is_exact:  # Half precision could miss a typo that only just works.
                scorer.keep_full_precision()

    def score_clean_rows(self) -> None:
        scores = clean_scores(self.data, self.scorer)
        self.clean = {row.index: score for row, score in zip(self.data.rows, scores, strict=True)}
        self.scorer.victim.settle_classes()

    def start_search(self, job: Job, margin: float, shrinks: bool = False) -> None:
        victim, plan, row = self.scorer.victim, self.plan, job.row
        job.max_queries = plan.queries_for(job.attack)
        letter = None if plan.attacks[job.attack].family == "recorded" else letter_in(row)
        row = replace(row, texts=(letter.content,)) if letter else row
        job.budget, language = plan.terms(job.attack, row.texts)
        target = Target(
            row,
            margin,
            (len(letter.content),) if letter else victim.visible(row.input),
            victim.unknown_token,
            job.max_queries,
            rng_for(plan.seed, row.index, job.attack),
            job.budget,
            language,
            victim.has_flat_scores,
            victim.has_gradients and bool(victim.classes),
            shrinks,
        )
        job.search = plan.search(job.attack, target)
        if letter:
            job.search, job.budget = in_message(job.search, letter, job.budget), None

    @abstractmethod
    def comparable_scores(self) -> list[float | None]:
        """A number for each clean row, by which another model would be noticed."""

    @abstractmethod
    def setup(self) -> dict[str, Any]: ...

    @abstractmethod
    def job(self, row: Row, attack: str) -> Job: ...

    @abstractmethod
    def line(self, job: Any, shared: Mapping[str, Any]) -> Line:
        """`shared` holds the keys that both tasks have."""

    @abstractmethod
    def summary(self, lines: Sequence[Any], shared: Mapping[str, Any]) -> Summary: ...

    @abstractmethod
    def flags_before(self) -> Iterator[str]: ...

    @abstractmethod
    def flags_after(self, summary: Any, first_error: str | None) -> Iterator[str]: ...
