"""Runs under --evade. Benign rows are never attacked, so accuracy would hide what is lost."""

from collections.abc import Mapping

from inure.reporting.comparison import SIGNIFICANT, Comparison, Figure, describe_p, figure_of
from inure.results.filters import filter_rows
from inure.results.run import AnyRun
from inure.text.escaping import counted


def is_filter(run: AnyRun) -> bool:
    caught = run.summary.goal.get("evade", ())
    return any(line.label in caught for line in run.results)


class FilterComparison(Comparison):
    """Every figure is recall."""

    measure = "recall"

    def __init__(self, runs: Mapping[str, AnyRun]) -> None:
        super().__init__(runs)
        self.label = f"“{'”, “'.join(self.goal['evade'])}”"
        self.benign_rows = self.rows - len(self.counted_rows)
        false_positives = [
            filter_rows(run.results, (), self.goal["evade"]).false_positives
            for run in runs.values()
        ]
        self.false_positives: list[Figure] = [
            figure_of(own, self.benign_rows, false_positives[0] if at else None)
            for at, own in enumerate(false_positives)
            if self.benign_rows
        ]

    def flags(self) -> list[str]:
        first = next(iter(self.runs))
        unequal = [
            f"unequal_rates: “{name}” flags {'more' if change.points > 0 else 'fewer'} benign rows "
            f"than “{first}” ({describe_p(change)}), which moves recall by itself. Give both the "
            "same --false-positive-rate, and enough benign rows to meet it."
            for name, figure in zip(self.runs, self.false_positives, strict=False)
            if (change := figure.change) and change.p_value < SIGNIFICANT
        ]
        return unequal + super().flags()

    def decision(self, name: str) -> str:
        """How that run flags a text, to follow the words "a text is flagged"."""
        summary = self.runs[name].summary
        threshold = summary.filter and summary.filter.threshold
        if threshold is None:
            rule = "by the model's own rule"
        else:
            rule = f"at a score of {threshold:.4g} or more"
        if rate := (summary.setup.get("decision") or {}).get("false_positive_rate"):
            rule += f" (set for {100 * rate:g}% false positives)"
        return rule + ", or by the guard" * bool(summary.guard)

    def _counted_rows(self, run: AnyRun) -> set[int]:
        return filter_rows(run.results, (), self.goal["evade"]).positive

    def _figures(self) -> str:
        rows = f"{counted(len(self.counted_rows), 'row')} of {self.label}"
        rates = [f"{one.share:.1%} ({_between(one)})" for one in self.false_positives]
        unknown = "No row is benign, so the false-positive rate is unknown."
        if len(self.runs) > 1:
            sentence = f"False positives go from {rates[0]} to {rates[1]}." if rates else unknown
            return f"{self._change()}, on {rows}. {sentence}"
        found = (
            f"catches {self.clean.measured[0].share:.0%} of {rows} when clean, and "
            f"{self._under_attack()}."
        )
        if not rates:
            return f"The filter {found} {unknown}"
        return f"At a false-positive rate of {rates[0]}, the filter {found}"


def _between(figure: Figure) -> str:
    low, high = figure.interval
    return f"{100 * low:.1f}–{high:.1%}"
