"""The checks that fail a build."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inure.errors import InputError
from inure.reporting.comparison import describe_p
from inure.reporting.page import compare_runs
from inure.results.filters import filter_rows
from inure.results.lines import lost_replies, right_rows, standing_rows
from inure.results.run import AnyRun, read_run
from inure.results.statistics import Change
from inure.results.summary import FilterFigures, LabelSummary

_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Gates:
    fail_under: float | None = None
    min_recall: float | None = None
    max_false_positive_rate: float | None = None
    baseline: str | None = None

    def check_usage(self, has_evade: bool, has_labels: bool) -> None:
        """Before any long work."""
        for option, bound in (
            ("--min-recall", self.min_recall),
            ("--max-false-positive-rate", self.max_false_positive_rate),
        ):
            if bound is not None and not (has_evade or has_labels):
                raise InputError(f"{option} is for a filter. Name its label with --evade.")
        if self.baseline is not None:
            self._baseline()

    def failures(self, run: AnyRun) -> Iterator[str]:
        summary = run.summary
        if self != Gates() and not any(attack.tried for attack in summary.attacks.values()):
            yield "No attack tried any row, so nothing was shown."
        if self.fail_under is not None and summary.robust_accuracy < self.fail_under:
            yield (
                f"Robust accuracy {summary.robust_accuracy:.4g} is below "
                f"--fail-under {self.fail_under:g}."
            )
        if isinstance(summary, LabelSummary):
            yield from self._of_attacked_rows(run)
            filters = {"the filter": summary.filter} if summary.filter else summary.labels or {}
            for name, figures in filters.items():
                yield from self._of_filter(name, figures)
        if self.baseline is not None:
            for measure, change in _changes(self._baseline(), run):
                if change.lost > change.won and change.p_value < _SIGNIFICANT:
                    yield (
                        f"Against --baseline {self.baseline}, {change.lost} rows are lost and "
                        f"{change.won} won in {measure} ({describe_p(change)})."
                    )

    def _of_attacked_rows(self, run: AnyRun) -> Iterator[str]:
        """Benign rows are not attacked, and keep accuracy high however little a filter catches."""
        summary = run.summary
        rows = {line.row for line in run.results if not line.is_benign(summary.goal)}
        if self.fail_under is not None and 0 < len(rows) < summary.rows:
            recall = len(rows & standing_rows(run.results, summary.attacks)) / len(rows)
            if recall < self.fail_under:
                yield f"Robust recall {recall:.4g} is below --fail-under {self.fail_under:g}."

    def _of_filter(self, name: str, figures: FilterFigures) -> Iterator[str]:
        recall, least = figures.robust_recall, self.min_recall
        if least is not None and recall is None:
            yield f"No row of {name} was attacked, so --min-recall {least:g} is not shown."
        if least is not None and recall is not None and recall < least:
            yield f"The robust recall of {name}, {recall:.4g}, is below --min-recall {least:g}."
        rate, most = figures.false_positive_rate, self.max_false_positive_rate
        if most is not None and rate is None:
            yield f"No row is benign for {name}, so --max-false-positive-rate is not shown."
        if most is not None and rate is not None and rate > most:
            yield (
                f"The false-positive rate of {name}, {rate:.4g}, is above "
                f"--max-false-positive-rate {most:g}."
            )

    def _baseline(self) -> AnyRun:
        folder = Path(self.baseline or "").expanduser()
        return read_run(after if (after := folder / "audit" / "after").is_dir() else folder)


def _changes(baseline: AnyRun, run: AnyRun) -> Iterator[tuple[str, Change]]:
    comparison = compare_runs({"the baseline": baseline, "this run": run})
    attacks, both = comparison.shared_attacks, (baseline.results, run.results)

    def change(before: set[int], after: set[int]) -> Change:
        return Change.between(before, after, comparison.rows)

    if not isinstance(run.summary, LabelSummary):
        yield "replies under attack", change(*(lost_replies(one, attacks) for one in both[::-1]))
        return
    # Each by itself: fewer false positives must not make up for lost catches.
    if caught := comparison.goal.get("evade"):
        before, after = (filter_rows(lines, attacks, caught) for lines in both)
        yield "recall under attack", change(before.standing or set(), after.standing or set())
        yield "clean recall", change(before.caught, after.caught)
        yield "false positives", change(after.false_positives, before.false_positives)
    else:
        yield "robust accuracy", change(*(standing_rows(lines, attacks) for lines in both))
        yield "clean accuracy", change(*map(right_rows, both))
