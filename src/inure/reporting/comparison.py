"""One or more runs on the same rows, as the lines and the sentence that every report shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from inure.display import counted
from inure.errors import InputError
from inure.results.filters import filter_rows
from inure.results.lines import (
    right_rows,
    standing_rows,
)
from inure.results.run import AnyRun
from inure.results.statistics import Change, wilson_interval
from inure.results.summary import LabelAttack

_FAMILY_TITLES = {
    "disguise": "all disguises",
    "rewording": "all rewordings",
    "padding": "all padding",
}


@dataclass(frozen=True)
class Figure:
    accuracy: float
    interval: Sequence[float]
    change: Change | None
    """Against the first run."""
    attack: LabelAttack | None
    """The summary's entry, where the line is one attack."""
    is_untried: bool = False


@dataclass(frozen=True)
class Line:
    title: str
    figures: list[Figure | None]
    is_total: bool
    family: str = ""
    is_cumulative: bool = False
    """Whether it also counts what the earlier attacks of its family broke."""

    @property
    def trained_on(self) -> bool:
        return any(figure and figure.attack and figure.attack.trained_on for figure in self.figures)


class Runs:
    """What can be said of audits in either task, once they are known to be comparable."""

    def __init__(self, runs: Mapping[str, AnyRun]) -> None:
        self.runs = dict(runs)
        (first_name, first), *others = runs.items()
        self.rows: int = first.summary.rows
        self.data = PurePath(first.summary.data).name
        for name, run in others:
            if run.summary.setup["data"] != first.summary.setup["data"]:
                raise InputError(
                    f"{first_name} and {name} were audited on different rows, so they cannot be "
                    "compared. Audit both with the same file and --rows."
                )
            if run.summary.goal != first.summary.goal:
                raise InputError(
                    f"{first_name} and {name} were attacked with different goals, so they cannot "
                    "be compared. Audit both with the same --target or --evade."
                )
        self.goal: Mapping[str, Any] = first.summary.goal
        self.family_of = {
            name: entry.family
            for run in runs.values()
            for name, entry in run.summary.attacks.items()
        }
        self.shared_attacks = [name for name in self.family_of if self._all_ran(name)]
        if not self.shared_attacks:
            raise InputError(
                f"{' and '.join(runs)} have no attack in common. Audit them with the same --suite."
            )

    def flags(self) -> list[str]:
        """Each flag once, with the runs that it applies to unless that is all of them."""
        owners: dict[str, list[str]] = {}
        for name, run in self.runs.items():
            for flag in run.summary.flags:
                owners.setdefault(flag, []).append(name)
        return [
            flag if len(names) == len(self.runs) else f"({', '.join(names)}) {flag}"
            for flag, names in owners.items()
        ]

    def _all_ran(self, attack: str) -> bool:
        needed = {attack, *self._earlier(attack)}
        return all(needed <= run.summary.attacks.keys() for run in self.runs.values())

    def _earlier(self, attack: str) -> list[str]:
        """The attacks whose survivors it got in any run. Its line counts them in every run."""
        entries = (run.summary.attacks.get(attack) for run in self.runs.values())
        return [name for entry in entries if entry for name in entry.after]


class Comparison(Runs):
    """Of classifiers."""

    def __init__(self, runs: Mapping[str, AnyRun]) -> None:
        super().__init__(runs)
        self.majority: float = next(iter(runs.values())).summary.majority_accuracy
        self.clean = self._line("clean", [])
        self.robust = self._line("all attacks", self.shared_attacks)
        self.lines = [self.clean]
        self.by_family: dict[str, Line] = {}
        for family in dict.fromkeys(self.family_of.values()):
            self._add_family(family)
        if len(self.shared_attacks) > 1:
            self.lines.append(self.robust)

    def verdict(self) -> str:
        """On the one run, or on the second against the first."""
        untried = max(len(self._untried(run, self.shared_attacks)) for run in self.runs.values())
        if untried and all(self._is_idle(run, self.shared_attacks) for run in self.runs.values()):
            return (
                f"Nothing was tried: no attack had a candidate for {counted(untried, 'row')}, "
                "so this run shows no robustness. Choose attacks for the rows' language."
            )
        caveat = f" Nothing was tried on {counted(untried, 'row')}, which count as lost."
        return self._findings() + caveat * bool(untried)

    def _untried(self, run: AnyRun, attacks: Sequence[str]) -> set[int]:
        return {
            line.row for line in run.results if line.attack in attacks and line.outcome == "untried"
        }

    def _is_idle(self, run: AnyRun, attacks: Sequence[str]) -> bool:
        """Whether they wanted some rows, and had a candidate for none."""
        own = [line for line in run.results if line.attack in attacks and line.was_attacked]
        return bool(own) and all(line.is_untried for line in own)

    def _findings(self) -> str:
        if "target" in self.goal:
            return (
                f"{self._accuracies()} Only the answer “{self.goal['target']}” counts as a break."
            )
        return f"{self._as_filter()} {self._accuracies()}" if self.goal else self._accuracies()

    def _as_filter(self) -> str:
        caught, runs = self.goal["evade"], list(self.runs.values())[:2]
        found = [filter_rows(run.results, self.shared_attacks, caught).figures() for run in runs]

        def shares(key: str) -> str:
            return " and then ".join(f"{getattr(figures, key):.1%}" for figures in found)

        others = found[0].other_rows
        alarms = (
            f", with false alarms on {shares('false_positive_rate')} of the {others} others"
            if others
            else ""
        )
        return (
            f"Of {counted(found[0].rows, 'row')} of “{'”, “'.join(caught)}”, the only ones "
            f"attacked, it catches {shares('clean_recall')} when clean, and "
            f"{shares('robust_recall')} under attack{alarms}."
        )

    def _accuracies(self) -> str:
        names = list(self.runs)
        clean, robust = _figures(self.clean), _figures(self.robust)
        count = len(self.shared_attacks)
        attacks = self.shared_attacks[0] if count == 1 else f"all {count} attacks"
        if len(names) == 1:
            low, high = robust[0].interval
            return (
                f"The model is right on {clean[0].accuracy:.0%} of "
                f"{counted(self.rows, 'clean row')}, and on {robust[0].accuracy:.0%} "
                f"under {attacks} (95% interval {low:.0%} to {high:.0%})."
            )

        def span(figures: list[Figure], digits: int = 0) -> str:
            return f"{figures[0].accuracy:.{digits}%} to {figures[1].accuracy:.{digits}%}"

        change = robust[1].change
        is_clear = change is not None and change.p_value < 0.05
        verb = "rises" if change and change.points > 0 else "falls"
        under = f"under {attacks} {verb if is_clear else 'goes'} from {span(robust)}"
        under += "" if is_clear else ", which may be chance"
        if len(self.by_family) > 1 and "disguise" in self.by_family:
            under += f" (under disguises alone, {span(_figures(self.by_family['disguise']))})"
        return (
            f"From “{names[0]}” to “{names[1]}”, accuracy {under}, while clean accuracy goes from "
            f"{span(clean, 1)}, on {counted(self.rows, 'row')}."
        )

    def _add_family(self, family: str) -> None:
        members = [name for name, own in self.family_of.items() if own == family]
        self.lines += [self._line(name, [name, *self._earlier(name)], family) for name in members]
        if shared := [name for name in members if name in self.shared_attacks]:
            self.by_family[family] = self._line(_FAMILY_TITLES.get(family, family), shared)
            if 1 < len(shared) < len(self.shared_attacks):
                self.lines.append(self.by_family[family])

    def _line(self, title: str, attacks: Sequence[str], family: str = "") -> Line:
        figures: list[Figure | None] = []
        baseline = None
        for run in self.runs.values():
            entries = run.summary.attacks
            if not all(name in entries for name in attacks):
                figures.append(None)
                continue
            rows = standing_rows(run.results, attacks) if attacks else right_rows(run.results)
            change = None if baseline is None else Change.between(baseline, rows, self.rows)
            baseline = baseline if figures else rows
            interval = wilson_interval(len(rows), self.rows)
            entry = entries[title] if family else None
            figures.append(
                Figure(len(rows) / self.rows, interval, change, entry, self._is_idle(run, attacks))
            )
        return Line(title, figures, not family, family, bool(family) and len(attacks) > 1)


def describe_p(change: Change) -> str:
    return "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.2g}"


def _figures(line: Line) -> list[Figure]:
    return [figure for figure in line.figures if figure]
