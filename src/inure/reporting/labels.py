"""A multi-label model, label by label."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from inure.reporting.comparison import Comparison, Figure, figure_of
from inure.results.filters import label_rows
from inure.results.lines import as_if_held, untried_rows


class LabelResult(NamedTuple):
    """A figure is None where it has no rows, or the attacks had another aim."""

    label: str
    run: str
    rows: int
    threshold: float | None
    false_positives: Figure | None
    clean: Figure | None
    robust: Figure | None


def by_label(comparison: Comparison) -> Iterator[LabelResult]:
    attacks, runs = comparison.shared_attacks, comparison.runs
    for label in next(iter(runs.values())).summary.labels or ():
        for name, run in runs.items():
            if not (stored := (run.summary.labels or {}).get(label)):
                continue
            lines = [line for line in run.results if line.attack in attacks]
            rows = label_rows(lines, label, stored.robust_recall is not None)
            count, robust = len(rows.positive), None
            if count and rows.standing is not None:
                untried = untried_rows(lines, attacks) & rows.caught
                at_best = (label_rows(as_if_held(lines), label, True).standing or set()) | untried
                robust = replace(
                    figure_of(held := rows.standing - untried, count, None),
                    is_untried=bool(untried) and untried == rows.caught,
                    undecided=len(at_best - held) / count,
                )
            yield LabelResult(
                label,
                name,
                count,
                stored.threshold,
                figure_of(rows.false_positives, len(rows.negative), None)
                if rows.negative
                else None,
                figure_of(rows.caught, count, None) if count else None,
                robust,
            )
