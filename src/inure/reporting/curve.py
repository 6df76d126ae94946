"""A filter's recall against its false positives, over every threshold."""

import math
from bisect import bisect_left
from collections.abc import Collection, Mapping
from typing import NamedTuple

from inure.reporting.comparison import Comparison
from inure.reporting.filters import FilterComparison
from inure.results.lines import LabelLine, undecided_rows

Point = tuple[float, float]
"""A false-positive rate and a recall."""
_WIDTHS = (0.05, 0.1, 0.2, 0.5)
_TIMES_THE_AUDITED_RATE, _LEAST_STEPS = 4, 10


class Curve(NamedTuple):
    clean: list[Point]
    attacked: list[Point]
    """Empty where nothing was tried."""


class Curves(NamedTuple):
    width: float
    """The highest false-positive rate drawn."""
    of_run: dict[str, Curve]

    @property
    def ticks(self) -> list[str]:
        return [f"{self.width * step / 5:.0%}" for step in range(6)]


def curves_of(comparison: Comparison) -> Curves | None:
    """None where no run has scores to move a threshold over."""
    if not isinstance(comparison, FilterComparison) or not comparison.benign_rows:
        return None
    audited = max(figure.share for figure in comparison.false_positives)
    needed = max(_TIMES_THE_AUDITED_RATE * audited, _LEAST_STEPS / comparison.benign_rows)
    width = next((one for one in _WIDTHS if one >= needed), 1.0)
    found = {}
    for (name, run), robust in zip(
        comparison.runs.items(), comparison.robust.measured, strict=True
    ):
        clean = {line.row: line.score for line in run.results}
        gives_labels = any(flag.startswith("labels_only:") for flag in run.summary.flags)
        if gives_labels or set(clean.values()) == {None}:
            continue
        # A row on which the model failed counts against it at every threshold.
        benign = _scores(clean, clean.keys() - comparison.counted_rows, math.inf)
        lowest = _lowest_scores(run.results, comparison.shared_attacks)
        clean_points, attacked_points = (
            _steps(benign, _scores(scores, comparison.counted_rows, -math.inf), width)
            for scores in (clean, lowest)
        )
        found[name] = Curve(clean_points, [] if robust.is_untried else attacked_points)
    return Curves(width, found) if found else None


def _scores(
    of_row: Mapping[int, float | None], rows: Collection[int], unknown: float
) -> list[float]:
    return sorted(unknown if (score := of_row[row]) is None else score for row in rows)


def _lowest_scores(lines: list[LabelLine], attacks: Collection[str]) -> dict[int, float | None]:
    lowest = {line.row: line.score for line in lines}
    for line in lines:
        so_far = lowest[line.row]
        if line.attack not in attacks or so_far is None:
            continue
        if line.outcome == "error":
            lowest[line.row] = None
        elif line.outcome != "rejected" and line.adversarial_score is not None:
            lowest[line.row] = min(so_far, line.adversarial_score)
    return lowest | dict.fromkeys(undecided_rows(lines, attacks))


def _steps(benign: list[float], positive: list[float], width: float) -> list[Point]:
    """The corners of the curve. Where scores tie, false positives rise first."""

    def reaching(scores: list[float], threshold: float) -> float:
        return (len(scores) - bisect_left(scores, threshold)) / len(scores)

    points = [(min(reaching(benign, math.inf), width), 0.0)]
    for threshold in sorted(set(positive) - {-math.inf}, reverse=True):
        if (rate := reaching(benign, threshold)) > width:
            break
        recall = reaching(positive, threshold)
        if rate > points[-1][0]:
            points.append((rate, points[-1][1]))
        elif len(points) > 1:
            points.pop()
        points.append((rate, recall))
    return [*points, (width, points[-1][1])]
