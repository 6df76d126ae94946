"""What a guard did to the clean rows, and the harm that its calibration leaves room for."""

from collections.abc import Iterator
from typing import NamedTuple

from inure.reporting.comparison import Comparison
from inure.results.statistics import wilson_interval
from inure.results.summary import Band, Count, GuardFigures
from inure.text.escaping import counted


class GuardReport(NamedTuple):
    title: str
    figures: GuardFigures

    @property
    def headlines(self) -> dict[str, tuple[str, str]]:
        """From each title to its figure and what that means."""
        guard = self.figures
        found = {
            "catches lost": (
                f"{guard.lost:,} of {guard.catches:,}",
                "A catch is lost if the model flags it and the guard does not.",
            ),
            "catches certified": (
                f"{guard.certified:.0%}",
                "No text put before or after a certified catch can make it pass.",
            ),
        }
        if guard.benign_rows:
            low, high = wilson_interval(guard.added_benign, guard.benign_rows)
            found["flags added to your benign rows"] = (
                f"{guard.added_benign:,} of {guard.benign_rows:,}",
                f"The 95% interval is {low:.1%} to {high:.1%}.",
            )
        return found

    @property
    def honest(self) -> dict[str, Count]:
        """The kinds that suffer most come first."""
        kinds = self.figures.checks.honest.items()
        return dict(sorted(kinds, key=lambda kind: -kind[1].count / max(kind[1].rows, 1)))

    @property
    def bounds(self) -> str:
        bands = "; ".join(_bound(band) for band in self.figures.checks.bands if band.rows)
        return bands and f"The calibration bounds the added flags at {bands}."


def guard_reports(comparison: Comparison) -> Iterator[GuardReport]:
    for name, run in comparison.runs.items():
        if isinstance(run.summary.guard, GuardFigures):
            is_plain = len(comparison.runs) == 1 or name == "after"
            whose = "the guard" if is_plain else f"the guard of “{name}”"
            yield GuardReport(f"What {whose} changes", run.summary.guard)


def _bound(band: Band) -> str:
    length = f"up to {band.most_words} words" if band.most_words else "longer texts"
    return f"{band.bound:.1%} for {length} ({counted(band.rows, 'text')})"
