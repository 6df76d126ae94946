"""One audit: every attack on every row, each result written as it ends."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from inure.attacks.job import Job
from inure.attacks.scheduler import run_jobs
from inure.auditing.task import AuditTask
from inure.data.rows import Row
from inure.folders import claim, write_json
from inure.models.cvgi.model import CvgiClassifier
from inure.processes import gathered, own_share
from inure.progress import note, progress
from inure.results.run import SUMMARY, Result, Run, appending_results, merge_shares, read_results
from inure.spans import (
    ADVERSARIAL_FIELDS,
    RESTORED_FIELDS,
    TEXT_FIELDS,
    edit_records,
    edit_texts,
    named,
)


@dataclass(frozen=True)
class Auditor:
    task: AuditTask

    def run(self, out: Path | None, resume: bool, title: str = "Attacking") -> Run:
        task, plan = self.task, self.task.plan
        task.score_clean_rows()
        flags = list(task.flags_before())
        for flag in flags:
            note(f"Warning: {flag}")
        setup = {
            "command": "audit",
            "model": task.scorer.victim.fingerprint(),
            "data": task.data.fingerprint(),
            **task.setup(),
            **plan.setup(),
        }
        with claim(out, setup, resume) if out else nullcontext():
            results = [one for part in gathered(self._own_results(out, title)) for one in part]
            order = list(plan.attacks)
            results.sort(key=lambda result: (result["row"], order.index(result["attack"])))
            summary = self._summary(results, flags, setup)
            if out:
                merge_shares(out)
                write_json(out / SUMMARY, summary)
        return Run(summary, results)

    def _own_results(self, out: Path | None, title: str) -> list[Result]:
        rows, results = own_share(self.task.data.rows), []
        with ExitStack() as stack:
            if out:
                merge_shares(out)
                indices = {row.index for row in rows}
                results = [result for result in read_results(out) if result["row"] in indices]
                append = stack.enter_context(appending_results(out))
            total = len(rows) * len(self.task.plan.attacks)
            advance = stack.enter_context(progress(title, total, len(results)))
            for result in self._remaining(rows, results):
                results.append(result)
                if out:
                    append(result)
                advance(1)
        return results

    def _summary(
        self, results: list[Result], flags: list[str], setup: dict[str, Any]
    ) -> dict[str, Any]:
        task, data = self.task, self.task.data
        measured = task.figures(results)
        errors = (result["detail"] for result in results if result["outcome"] == "error")
        return {
            "format": task.format,
            "model": task.scorer.victim.name,
            "data": data.source,
            **measured,
            "skipped_rows": data.skipped,
            "sampled_from": data.sampled_from,
            "flags": [*flags, *task.flags_after(measured, next(errors, None))],
            "restorer": bool(task.network and task.network.restorer),
            "cvgi": isinstance(task.network, CvgiClassifier),
            "setup": setup,
            "versions": {name: version(name) for name in ("inure", "torch", "transformers")},
        }

    def _remaining(self, rows: Sequence[Row], done: Sequence[Result]) -> Iterator[Result]:
        """In waves: an attack starts once those that it comes after have ended."""
        known = {(result["row"], result["attack"]): result for result in done}
        after = self.task.plan.after
        for depth in sorted(set(map(len, after.values()))):
            wave = [name for name in after if len(after[name]) == depth]
            left = []
            for row, name in product(rows, wave):
                if (row.index, name) in known:
                    continue
                earlier = (known[row.index, other] for other in after[name])
                if broken := next((one for one in earlier if one["outcome"] == "broken"), None):
                    known[row.index, name] = _carried_over(broken, name)
                    yield known[row.index, name]
                else:
                    left.append((row, name))
            for job in run_jobs((self.task.job(*one) for one in left), self.task.scorer):
                known[job.row.index, job.attack] = self._result(job)
                yield known[job.row.index, job.attack]

    def _result(self, job: Job) -> Result:
        texts, network = job.row.texts, self.task.network
        attacked = edit_texts(texts, job.edits)
        restored = network.restored(attacked) if network and job.outcome == "broken" else None
        return {
            "row": job.row.index,
            "attack": job.attack,
            "outcome": job.outcome,
            **named(TEXT_FIELDS, texts),
            **named(ADVERSARIAL_FIELDS, attacked),
            **named(RESTORED_FIELDS, restored or ()),
            **self.task.findings(job),
            "queries": job.queries,
            "edits": edit_records(texts, job.edits),
            "detail": job.detail,
        }


def _carried_over(broken: Result, attack: str) -> Result:
    """The line of an attack that never got the row, because an earlier one had broken it."""
    by = broken["attack"]
    return broken | {"attack": attack, "queries": 1, "detail": "broken_earlier", "broken_by": by}
