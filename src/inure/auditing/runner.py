"""One audit: every attack on every row, each result written as it ends."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from itertools import product
from pathlib import Path
from typing import Any

from inure.attacks.job import Job
from inure.attacks.scheduler import run_jobs
from inure.auditing.rejecting import Rejected
from inure.auditing.same_model import check_same_scores
from inure.auditing.task import AuditTask
from inure.data.rows import Row
from inure.folders import claim, write_json
from inure.processes import gathered, own_share
from inure.progress import note, progress
from inure.results.lines import Line, untried_rows
from inure.results.privacy import Withheld, without_texts
from inure.results.run import (
    FORMAT,
    SUMMARY,
    AnyRun,
    Run,
    appending_results,
    merge_shares,
    read_results,
    write_results,
)
from inure.results.summary import Call, Summary
from inure.text.spans import (
    ADVERSARIAL_FIELDS,
    RESTORED_FIELDS,
    TEXT_FIELDS,
    edit_records,
    edit_texts,
    named,
)
from inure.version import VERSION


@dataclass(frozen=True)
class Auditor:
    task: AuditTask
    call: Call | None = None
    rejected: Rejected = field(default_factory=Rejected)
    withheld: Withheld = "nothing"
    """From the folder. The run that is returned is whole."""

    def run(self, out: Path | None, resume: bool, title: str = "Attacking") -> AnyRun:
        with self.task.scorer.victim.under_audit(self.task.plan.seed):
            return self._run(out, resume, title)

    def _run(self, out: Path | None, resume: bool, title: str) -> AnyRun:
        task, plan, victim = self.task, self.task.plan, self.task.scorer.victim
        task.score_clean_rows()
        flags = list(task.flags_before())
        for flag in flags:
            note(f"Warning: {flag}")
        setup = {
            "command": "audit",
            "model": victim.fingerprint(),
            "model_settings": victim.state(),
            "defence": victim.defences(),
            "data": task.data.fingerprint(),
            **task.setup(),
            **plan.setup(),
        }
        with claim(out, setup, resume) if out else nullcontext():
            if out and not task.scorer.is_randomised:
                check_same_scores(out, task.comparable_scores())
            lines = [one for part in gathered(self._own_lines(out, title)) for one in part]
            order = list(plan.attacks)
            lines.sort(key=lambda line: (line.row, order.index(line.attack)))
            lines = _without_untried(lines, order)
            stored = self._as_stored(lines)
            summary = self.rejected.noted_in(self._summary(stored, flags, setup), lines)
            if out:
                write_results(out, stored)
                write_json(out / SUMMARY, summary.model_dump())
        return Run(summary, lines, out)

    def _own_lines(self, out: Path | None, title: str) -> list[Line]:
        rows, lines = own_share(self.task.data.rows), []
        with ExitStack() as stack:
            if out:
                indices = {row.index for row in rows}
                lines = [line for line in self._finished(out) if line.row in indices]
                append = stack.enter_context(appending_results(out))
            total = len(rows) * len(self.task.plan.attacks)
            advance = stack.enter_context(progress(title, total, len(lines)))
            for line in self._remaining(rows, lines):
                lines.append(line)
                if out:
                    append(*self._as_stored([line]))
                advance(1)
        return lines

    def _as_stored(self, lines: Sequence[Line]) -> list[Line]:
        goal = self.task.setup().get("goal") or {}
        return [without_texts(line, self.withheld, goal) for line in lines]

    def _finished(self, out: Path) -> list[Line]:
        """An error may have been an outage, so its row is tried again, as is a rejected one."""
        merge_shares(out)
        return [line for line in read_results(out) if line.outcome not in ("error", "rejected")]

    def _summary(self, lines: list[Line], flags: list[str], setup: dict[str, Any]) -> Summary:
        task, data = self.task, self.task.data
        shared = {
            "format": FORMAT,
            "model": task.scorer.victim.name,
            "data": data.source,
            "untried_rows": len({line.row for line in lines if line.outcome == "untried"}),
            "skipped_rows": data.skipped,
            "sampled_from": data.sampled_from,
            "flags": flags,
            "restorer": "restorer" in setup["defence"],
            "cvgi": "cvgi" in setup["defence"],
            "setup": setup,
            "versions": _versions(),
            "call": self.call,
        }
        summary = task.summary(lines, shared)
        errors = (one.detail for one in lines if one.outcome == "error")
        later = task.flags_after(summary, next(errors, None))
        return summary.model_copy(update={"flags": [*flags, *later]})

    def _remaining(self, rows: Sequence[Row], done: Sequence[Line]) -> Iterator[Line]:
        """In waves: an attack starts once those that it comes after have ended."""
        known = {line.key: line for line in done}
        after = self.task.plan.after
        for depth in sorted(set(map(len, after.values()))):
            wave = [name for name in after if len(after[name]) == depth]
            left = []
            for row, name in product(rows, wave):
                if (row.index, name) in known:
                    continue
                earlier = (known[row.index, other] for other in after[name])
                if broken := next((one for one in earlier if one.outcome == "broken"), None):
                    known[row.index, name] = _carried_over(broken, name)
                    yield known[row.index, name]
                else:
                    left.append((row, name))
            jobs = (self.rejected.barred_from(self.task.job(*one)) for one in left)
            for job in run_jobs(jobs, self.task.scorer):
                known[job.row.index, job.attack] = self._line(job)
                yield known[job.row.index, job.attack]

    def _line(self, job: Job) -> Line:
        texts = job.row.texts
        attacked = edit_texts(texts, job.edits)
        restored = self.task.scorer.victim.restored(attacked) if job.outcome == "broken" else None
        shared = {
            "row": job.row.index,
            "attack": job.attack,
            "outcome": job.outcome,
            **named(TEXT_FIELDS, texts),
            **named(ADVERSARIAL_FIELDS, attacked),
            **named(RESTORED_FIELDS, restored or ()),
            "queries": job.queries,
            "candidates": job.candidates,
            "edits": edit_records(texts, job.edits),
            "detail": job.detail,
        }
        return self.task.line(job, shared)


def _carried_over(broken: Line, attack: str) -> Line:
    """The line of an attack that never got the row, because an earlier one had broken it."""
    own = {"attack": attack, "queries": 1, "detail": "broken_earlier"}
    return broken.model_copy(update=own | {"broken_by": broken.broken_by or broken.attack})


def _without_untried(lines: Sequence[Line], attacks: Sequence[str]) -> list[Line]:
    """A row that no attack tried has shown nothing, so it must not pass for held."""
    untried, lost = untried_rows(lines, attacks), {"outcome": "untried"}
    return [line.model_copy(update=lost) if line.row in untried else line for line in lines]


def _versions() -> dict[str, str]:
    versions = {"inure": VERSION}
    for name in ("torch", "transformers"):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions
