"""Auditing a model that raises any number of labels for a text."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inure.attacks.job import LabelJob
from inure.auditing.label_task import LabelTask
from inure.data.dataset import Dataset
from inure.data.rows import Row, joined_labels
from inure.errors import InputError
from inure.results.filters import label_rows
from inure.results.lines import LabelLine
from inure.results.summary import LabelSummary


def about_one_label(data: Dataset, column: str) -> Dataset:
    """For --evade: the rows for which that label is known, named by whether they have it."""
    at = data.label_columns.index(column)
    known = [row for row in data.rows if row.marks[at] is not None]
    if not any(row.marks[at] for row in known):
        raise InputError(f"--evade {column} leaves no row to attack: none in {data.source} has it.")
    rows = [replace(row, label=column if row.marks[at] else _without(column)) for row in known]
    unknown = {f"{column} unknown": len(data.rows) - len(known)} if known != data.rows else {}
    return replace(data, rows=rows, skipped=data.skipped | unknown)


def _without(label: str) -> str:
    return f"not_{label}"


class MultiLabelTask(LabelTask):
    """A row with labels is right if it raises one of them, and a benign row if it raises none."""

    def true_classes(self, row: Row) -> tuple[int, ...]:
        return self._marked(row, True)

    def is_right(self, row: Row, raised: Sequence[int]) -> bool:
        if self.true_classes(row):
            return super().is_right(row, raised)
        return not any(at in raised for at in self._marked(row, False))

    def name_of(self, raised: Sequence[int]) -> str:
        if (evade := self.aim.evade) is None:
            return joined_labels(self._names(raised))
        return (
            self.labels.name_of(evade) if evade in raised else _without(self.labels.name_of(evade))
        )

    def line(self, job: LabelJob, shared: Mapping[str, Any]) -> LabelLine:
        clean = self.clean[job.row.index]
        marks = zip(self.labels.class_of, job.row.marks, strict=True)
        own = {
            "marks": {column: mark for column, mark in marks if mark is not None},
            "raised": None if isinstance(clean, str) else self._names(self.decision.raised(clean)),
            "dropped": self._names(sorted(job.dropped)) or None,
        }
        return super().line(job, shared).model_copy(update=own)

    def summary(self, lines: Sequence[LabelLine], shared: Mapping[str, Any]) -> LabelSummary:
        figures = {
            column: label_rows(lines, column, self.aim.wants(at)).figures(
                self.decision.threshold(at)
            )
            for column, at in self.labels.class_of.items()
        }
        # A constant answer raises every label, or none.
        share = sum(bool(self.true_classes(row)) for row in self.data.rows) / len(self.data.rows)
        own = {"labels": figures, "majority_accuracy": max(share, 1 - share)}
        return super().summary(lines, shared).model_copy(update=own)

    def _marked(self, row: Row, wanted: bool) -> tuple[int, ...]:
        marks = zip(self.labels.class_of.values(), row.marks, strict=True)
        return tuple(at for at, mark in marks if mark is wanted and self.aim.wants(at))

    def _names(self, raised: Sequence[int]) -> list[str]:
        return [column for column, at in self.labels.class_of.items() if at in raised]
