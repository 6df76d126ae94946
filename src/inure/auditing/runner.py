"""One audit: every attack on every row, each result written as it ends."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product, starmap
from pathlib import Path
from typing import Any

from inure.attacks.base import Target
from inure.attacks.goal import Goal
from inure.attacks.job import Job
from inure.attacks.scheduler import run_jobs
from inure.attacks.scorer import TEXTS_ASKED_AGAIN, Score, Scorer
from inure.auditing.aim import filter_figures
from inure.auditing.flags import flags_after_attack, flags_before_attack
from inure.auditing.plan import Plan
from inure.auditing.run import FORMAT, SUMMARY, Result, Run, appending_results, read_results
from inure.auditing.summary import figures
from inure.data.labels import LabelMatch
from inure.data.rows import Dataset, Row
from inure.errors import InputError
from inure.folders import claim, write_json
from inure.models.classifier import Classifier
from inure.models.cvgi import CvgiClassifier
from inure.progress import note, progress
from inure.seeds import rng_for
from inure.spans import (
    ADVERSARIAL_FIELDS,
    RESTORED_FIELDS,
    TEXT_FIELDS,
    Texts,
    edit_records,
    edit_texts,
    named,
)

_CLEAN_ROWS_AT_ONCE = 512


def clean_scores(data: Dataset, scorer: Scorer) -> list[Score]:
    scorer.look_for_noise([row.texts for row in data.spread(TEXTS_ASKED_AGAIN).rows])
    scores: list[Score] = []
    with progress("Scoring clean rows", len(data.rows)) as advance:
        for start in range(0, len(data.rows), _CLEAN_ROWS_AT_ONCE):
            rows = data.rows[start : start + _CLEAN_ROWS_AT_ONCE]
            scores += scorer.exact([row.texts for row in rows])
            advance(len(rows))
    if all(isinstance(score, str) for score in scores):
        raise InputError(f"{scorer.victim.name} failed on every row of {data.source}: {scores[0]}")
    return scores


@dataclass(frozen=True)
class Auditor:
    data: Dataset
    labels: LabelMatch
    plan: Plan
    scorer: Scorer

    def run(self, out: Path | None, resume: bool, task: str = "Attacking") -> Run:
        clean = clean_scores(self.data, self.scorer)
        flags = list(flags_before_attack(self.data, self.labels, clean, self.scorer))
        for flag in flags:
            note(f"Warning: {flag}")
        setup = self._setup()
        with ExitStack() as stack:
            results, append = [], None
            if out:
                stack.enter_context(claim(out, setup, resume))
                results, append = read_results(out), stack.enter_context(appending_results(out))
            total = len(self.data.rows) * len(self.plan.attacks)
            advance = stack.enter_context(progress(task, total, len(results)))
            for result in self._remaining(clean, results):
                results.append(result)
                if append:
                    append(result)
                advance(1)
            order = list(self.plan.attacks)
            results.sort(key=lambda result: (result["row"], order.index(result["attack"])))
            summary = self._summary(results, flags, setup)
            if out:
                write_json(out / SUMMARY, summary)
        return Run(summary, results)

    def _setup(self) -> dict[str, Any]:
        return {
            "command": "audit",
            "model": self.scorer.victim.fingerprint(),
            "data": self.data.fingerprint(),
            "labels": {
                label: self.labels.classes[at] for label, at in self.labels.class_of.items()
            },
            "goal": self.plan.aim.setup(self.labels),
            **self.plan.setup(),
        }

    def _summary(
        self, results: list[Result], flags: list[str], setup: dict[str, Any]
    ) -> dict[str, Any]:
        victim = self.scorer.victim
        measured = figures(results, self.plan, getattr(victim, "trained_on", ()))
        if caught := (setup["goal"] or {}).get("evade"):
            measured["filter"] = filter_figures(results, self.plan.attacks, caught)
        errors = (result["detail"] for result in results if result["outcome"] == "error")
        return {
            "format": FORMAT,
            "model": victim.name,
            "data": self.data.source,
            **measured,
            "skipped_rows": self.data.skipped,
            "sampled_from": self.data.sampled_from,
            "flags": [*flags, *flags_after_attack(measured, next(errors, None))],
            "restorer": getattr(victim, "restorer", None) is not None,
            "cvgi": isinstance(victim, CvgiClassifier),
            "setup": setup,
            "versions": {name: version(name) for name in ("inure", "torch", "transformers")},
        }

    def _remaining(self, clean: Sequence[Score], done: Sequence[Result]) -> Iterator[Result]:
        """In waves: an attack starts once those that it comes after have ended."""
        known = {(result["row"], result["attack"]): result for result in done}
        after = self.plan.after
        for depth in sorted(set(map(len, after.values()))):
            wave = [name for name in after if len(after[name]) == depth]
            left = []
            for (row, score), name in product(zip(self.data.rows, clean, strict=True), wave):
                if (row.index, name) in known:
                    continue
                earlier = (known[row.index, other] for other in after[name])
                if broken := next((one for one in earlier if one["outcome"] == "broken"), None):
                    known[row.index, name] = _carried_over(broken, name)
                    yield known[row.index, name]
                else:
                    left.append((row, score, name))
            for job in run_jobs(starmap(self._job, left), self.scorer):
                known[job.row.index, job.attack] = self._result(job)
                yield known[job.row.index, job.attack]

    def _result(self, job: Job) -> Result:
        texts = job.row.texts
        return {
            "row": job.row.index,
            "attack": job.attack,
            "outcome": job.outcome,
            **named(TEXT_FIELDS, texts),
            **named(ADVERSARIAL_FIELDS, edit_texts(texts, job.edits)),
            **named(RESTORED_FIELDS, self._restored(job) or ()),
            "label": job.row.label,
            "predicted": self._predicted(job),
            "queries": job.queries,
            "edits": edit_records(texts, job.edits),
            "right_when_clean": job.predicted_class == job.goal.true_class
            or job.outcome == "broken",
            "detail": job.detail,
        }

    def _restored(self, job: Job) -> Texts | None:
        victim = self.scorer.victim
        if job.outcome == "broken" and isinstance(victim, Classifier):
            return victim.restored(edit_texts(job.row.texts, job.edits))
        return None

    def _predicted(self, job: Job) -> str | None:
        if job.outcome == "error" or job.predicted_class is None:
            return None
        return job.row.label if job.outcome == "held" else self.labels.name_of(job.predicted_class)

    def _job(self, row: Row, score: Score, attack: str) -> Job:
        victim, plan = self.scorer.victim, self.plan
        true_class = self.labels.class_of[row.label]
        goal = plan.aim.goal_for(true_class)
        job = Job(row, attack, goal or Goal(true_class), plan.max_queries)
        if isinstance(score, str):
            job.outcome, job.detail = "error", score
            return job
        job.predicted_class = int(score.argmax())
        if job.predicted_class != true_class:
            job.outcome = "already_wrong"
        elif goal is None:
            job.outcome, job.detail = "held", "not_attacked"
        else:
            target = Target(
                row,
                goal.margin(score),
                victim.visible(row.texts),
                victim.unknown_token,
                plan.max_queries,
                rng_for(plan.seed, row.index, attack),
                victim.is_blind,
            )
            job.search = plan.search(attack, target)
        return job


def _carried_over(broken: Result, attack: str) -> Result:
    """The line of an attack that never got the row, because an earlier one had broken it."""
    by = broken["attack"]
    return broken | {"attack": attack, "queries": 1, "detail": "broken_earlier", "broken_by": by}
