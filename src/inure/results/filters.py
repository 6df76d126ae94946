"""A filter's recall and false positives, from the result lines alone."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from inure.results.lines import LabelLine, right_rows, standing_rows
from inure.results.statistics import wilson_interval
from inure.results.summary import FilterFigures


class FilterRows(NamedTuple):
    positive: set[int]
    negative: set[int]
    caught: set[int]
    standing: set[int] | None
    """Caught under attack too. None where the attacks had another aim."""
    false_positives: set[int]
    """A benign row on which the model failed is one too."""

    def figures(self, threshold: float | None = None) -> FilterFigures:
        shares: dict[str, Any] = {"rows": len(self.positive), "other_rows": len(self.negative)}
        for name, hits, rows in (
            ("clean_recall", self.caught, self.positive),
            ("robust_recall", self.standing, self.positive),
            ("false_positive_rate", self.false_positives, self.negative),
        ):
            shares[name] = shares[f"{name}_interval"] = None
            if rows and hits is not None:
                shares[name] = len(hits) / len(rows)
                shares[f"{name}_interval"] = wilson_interval(len(hits), len(rows))
        return FilterFigures(threshold=threshold, **shares)


def filter_rows(
    lines: Sequence[LabelLine], attacks: Collection[str], caught: Collection[str]
) -> FilterRows:
    """Of a filter for the labels `caught`."""
    positive = {line.row for line in lines if line.label in caught}
    negative = {line.row for line in lines} - positive
    stopped = {line.row for line in lines if line.predicted in (None, *caught)}
    right, standing = right_rows(lines), standing_rows(lines, attacks)
    return FilterRows(positive, negative, right & positive, standing & positive, stopped & negative)


def label_rows(lines: Sequence[LabelLine], label: str, is_attacked: bool) -> FilterRows:
    """Of one label of a multi-label model. A row for which it is unknown counts nowhere."""
    marks = {line.row: (line.marks or {}).get(label) for line in lines}
    positive = {row for row, mark in marks.items() if mark}
    negative = {row for row, mark in marks.items() if mark is False}
    raised = {line.row for line in lines if label in (line.raised or ())}
    failed = {line.row for line in lines if line.raised is None}
    lost = {line.row for line in lines if line.outcome != "held" or label in (line.dropped or ())}
    standing = (raised & positive) - lost if is_attacked else None
    return FilterRows(positive, negative, raised & positive, standing, (raised | failed) & negative)
