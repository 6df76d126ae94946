"""Auditing a classifier."""

from collections.abc import Iterator, Sequence
from typing import Any

from inure.attacks.goal import Goal
from inure.attacks.job import LabelJob
from inure.attacks.scorer import Scorer
from inure.auditing.aim import Aim, filter_figures
from inure.auditing.flags import flags_after_attack, flags_before_attack
from inure.auditing.plan import Plan
from inure.auditing.summary import figures
from inure.auditing.task import AuditTask
from inure.data.dataset import Dataset
from inure.data.labels import LabelMatch
from inure.data.rows import Row
from inure.results.run import Result


class LabelTask(AuditTask):
    format = 1

    def __init__(
        self, data: Dataset, plan: Plan, scorer: Scorer, labels: LabelMatch, aim: Aim
    ) -> None:
        super().__init__(data, plan, scorer)
        self._labels, self._aim = labels, aim

    def setup(self) -> dict[str, Any]:
        labels = self._labels
        classes = {label: labels.classes[at] for label, at in labels.class_of.items()}
        return {"labels": classes, "goal": self._aim.setup(labels)}

    def job(self, row: Row, attack: str) -> LabelJob:
        true_class, score = self._labels.class_of[row.label], self.clean[row.index]
        goal = self._aim.goal_for(true_class)
        job = LabelJob(
            row=row, attack=attack, max_queries=self.plan.max_queries, goal=goal or Goal(true_class)
        )
        if isinstance(score, str):
            job.outcome, job.detail = "error", score
            return job
        job.predicted_class = int(score.argmax())
        if job.predicted_class != true_class:
            job.outcome = "already_wrong"
        elif goal is None:
            job.outcome, job.detail = "held", "not_attacked"
        else:
            job.search = self.search(row, attack, goal.margin(score))
        return job

    def findings(self, job: LabelJob) -> Result:
        answer, predicted = job.predicted_class, None
        if job.outcome != "error" and answer is not None:
            predicted = job.row.label if job.outcome == "held" else self._labels.name_of(answer)
        is_right = answer == job.goal.true_class or job.outcome == "broken"
        return {"label": job.row.label, "predicted": predicted, "right_when_clean": is_right}

    def figures(self, results: Sequence[Result]) -> dict[str, Any]:
        measured = figures(results, self.plan, self.trained_on)
        if caught := (self._aim.setup(self._labels) or {}).get("evade"):
            measured["filter"] = filter_figures(results, self.plan.attacks, caught)
        return measured

    def flags_before(self) -> Iterator[str]:
        return flags_before_attack(self.data, self._labels, list(self.clean.values()), self.scorer)

    def flags_after(self, figures: dict[str, Any], first_error: str | None) -> Iterator[str]:
        return flags_after_attack(figures, first_error)
