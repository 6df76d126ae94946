"""Auditing a classifier."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from inure.attacks.conversations import scorer_for
from inure.attacks.goal import Goal
from inure.attacks.job import LabelJob
from inure.attacks.scorer import Scorer, mean_of
from inure.auditing.aim import Aim
from inure.auditing.flags import flags_after_attack, flags_before_attack
from inure.auditing.guard_figures import guard_figures
from inure.auditing.plan import Plan
from inure.auditing.summary import label_summary
from inure.auditing.task import AuditTask
from inure.data.dataset import Dataset
from inure.data.labels import LabelMatch
from inure.data.rows import Row
from inure.results.filters import filter_rows
from inure.results.lines import NOT_ATTACKED, LabelLine
from inure.results.summary import LabelSummary
from inure.runtime.defended import Defended
from inure.seeds import rng_for
from inure.text.spans import edit_texts

_DIGITS = 6


class LabelTask(AuditTask):
    def __init__(
        self,
        data: Dataset,
        plan: Plan,
        scorer: Scorer,
        labels: LabelMatch,
        aim: Aim,
        false_positive_rate: float | None = None,
    ) -> None:
        super().__init__(data, plan, scorer_for(data.rows, scorer, aim.evade))
        self.labels, self.aim, self.decision = labels, aim, scorer.victim.decision
        self._rate = false_positive_rate

    def setup(self) -> dict[str, Any]:
        labels = self.labels
        classes = {label: labels.classes[at] for label, at in labels.class_of.items()}
        setup = {"labels": classes, "goal": self.aim.setup(labels)}
        if self._rate is not None:  # Its thresholds differ from run to run in their last digits.
            return setup | {"decision": {"false_positive_rate": self._rate}}
        thresholds = {labels.name_of(at): x for at, x in self.decision.thresholds.items()}
        return setup | {"decision": {"thresholds": thresholds} if thresholds else None}

    def true_classes(self, row: Row) -> tuple[int, ...]:
        return (self.labels.class_of[row.label],)

    def is_right(self, row: Row, raised: Sequence[int]) -> bool:
        return any(at in raised for at in self.true_classes(row))

    def name_of(self, raised: Sequence[int]) -> str:
        return self.labels.name_of(raised[0])

    def job(self, row: Row, attack: str) -> LabelJob:
        own, score = self.true_classes(row), self.clean[row.index]
        goal = Goal(self.decision, own, self.aim.target)
        job = LabelJob(row=row, attack=attack, max_queries=self.plan.max_queries, goal=goal)
        if isinstance(score, str):
            job.outcome, job.detail = "error", score
            return job
        job.raised = self.decision.raised(score)
        if not self.is_right(row, job.raised):
            job.outcome = "already_wrong"
        elif any(map(self.aim.wants, own)):
            job.row, score = self.scorer.to_attack(row, score, own)
            shrinks = self._shrunk_rows is None or row.index in self._shrunk_rows
            self.start_search(job, goal.margin(score), shrinks)
        else:
            job.outcome, job.detail = "held", NOT_ATTACKED
        return job

    @cached_property
    def _shrunk_rows(self) -> set[int] | None:
        """None stands for all. It rests on the clean answers, so resuming cannot change it."""
        attacked = [
            row.index
            for row in self.data.rows
            if not isinstance(score := self.clean[row.index], str)
            and self.is_right(row, self.decision.raised(score))
            and any(map(self.aim.wants, self.true_classes(row)))
        ]
        if self.plan.shrink is None or self.plan.shrink >= len(attacked):
            return None
        return set(rng_for(self.plan.seed, "shrunk").sample(attacked, self.plan.shrink))

    def line(self, job: LabelJob, shared: Mapping[str, Any]) -> LabelLine:
        row, clean, predicted = job.row, self.clean[job.row.index], None
        if job.outcome != "error" and job.raised is not None:
            predicted = row.label if job.outcome == "held" else self.name_of(job.raised)
        is_right = not isinstance(clean, str) and self.is_right(row, self.decision.raised(clean))
        return LabelLine(
            **shared,
            label=row.label,
            predicted=predicted,
            right_when_clean=is_right,
            score=None if self.aim.evade is None else self._score(row, clean),
            adversarial_score=self._lowest_score(job),
        )

    def comparable_scores(self) -> list[float | None]:
        return [self._score(row, self.clean[row.index]) for row in self.data.rows]

    def summary(self, lines: Sequence[LabelLine], shared: Mapping[str, Any]) -> LabelSummary:
        if self._shrunk_rows is not None:
            shared = {**shared, "shrunk_rows": sorted(self._shrunk_rows)}
        summary = label_summary(lines, self.plan, self.scorer.victim.trained_on, shared)
        if isinstance(victim := self.scorer.victim, Defended) and victim.is_guarded:
            scored = [row for row in self.data.rows if not isinstance(self.clean[row.index], str)]
            summary = summary.model_copy(
                update={"guard": guard_figures(victim, scored, self.labels)}
            )
        if self.aim.evade is None:
            return summary
        rows = filter_rows(lines, self.plan.attacks, summary.goal["evade"])
        return summary.model_copy(
            update={"filter": rows.figures(self.decision.threshold(self.aim.evade))}
        )

    def flags_before(self) -> Iterator[str]:
        return flags_before_attack(self.data, self.labels, list(self.clean.values()), self.scorer)

    def flags_after(self, summary: LabelSummary, first_error: str | None) -> Iterator[str]:
        return flags_after_attack(summary, first_error)

    def _score(self, row: Row, outputs: Any) -> float | None:
        if isinstance(outputs, str):
            return None
        own = self.true_classes(row) or tuple(self.labels.class_of.values())
        scores = self.decision.scores(outputs)
        best = max(scores[at] for at in (own if self.aim.evade is None else (self.aim.evade,)))
        return float(f"{best:.{_DIGITS}g}")

    def _lowest_score(self, job: LabelJob) -> float | None:
        if self.aim.evade is None or not job.candidates or job.outcome == "error":
            return None
        if job.confirmed is not None:
            return self._score(job.row, job.confirmed)
        closest = edit_texts(job.row.texts, job.closest[1])
        return self._score(job.row, mean_of(self.scorer.alone(closest)))
