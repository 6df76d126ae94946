"""One or more runs on the same rows, as the lines and the sentence that every report shows."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from inure.errors import InputError
from inure.reporting.families import ALWAYS_JUDGED, FAMILY_TITLES, Survival, survival
from inure.results.lines import right_rows, standing_rows, undecided_rows
from inure.results.run import AnyRun
from inure.results.statistics import Change, wilson_interval
from inure.results.summary import LabelAttack, Survivors
from inure.results.tries import WORST_CASE, surviving_tries
from inure.text.escaping import counted

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Figure:
    share: float
    interval: Sequence[float]
    change: Change | None
    """Against the first run."""
    attack: LabelAttack | None = None
    """The summary's entry, where the line is one attack."""
    is_untried: bool = False
    undecided: float = 0.0
    """The further share that was neither broken nor shown to hold."""

    @property
    def at_most(self) -> float:
        return self.share + self.undecided

    def span(self, digits: int = 0) -> str:
        low, high = f"{self.share:.{digits}%}", f"{self.at_most:.{digits}%}"
        return low if low == high else f"{low.rstrip('%')}–{high}"


@dataclass(frozen=True)
class Line:
    title: str
    figures: list[Figure | None]
    is_total: bool
    family: str = ""
    is_cumulative: bool = False
    """Whether it also counts what earlier attacks broke."""

    @property
    def measured(self) -> list[Figure]:
        return [figure for figure in self.figures if figure]

    @property
    def is_exact(self) -> bool:
        entries = (figure.attack for figure in self.measured if not figure.undecided)
        exact = [entry for entry in entries if entry and entry.exact]
        return len(exact) == len(self.figures) and not self.is_cumulative

    @property
    def trained_on(self) -> bool:
        return any(figure.attack and figure.attack.trained_on for figure in self.measured)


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

    measure = "accuracy"

    def __init__(self, runs: Mapping[str, AnyRun]) -> None:
        super().__init__(runs)
        first = next(iter(runs.values()))
        self.majority: float = first.summary.majority_accuracy
        self.counted_rows = self._counted_rows(first)
        self.clean = self._line("clean", [])
        self.robust = self._line("all attacks", self.shared_attacks)
        self.lines = [self.clean]
        for family in dict.fromkeys(self.family_of.values()):
            self._add_family(family)
        if len(self.shared_attacks) > 1:
            self.lines.append(self.robust)
        self.survivals: dict[str, list[Survival]] = {
            family: [survival(run.results, self.shared_of(family)) for run in runs.values()]
            for family in FAMILY_TITLES
            if family in ALWAYS_JUDGED or self.shared_of(family)
        }

    @property
    def has_ranges(self) -> bool:
        figures = (figure for line in self.lines for figure in line.measured)
        return any(figure.undecided and not figure.is_untried for figure in figures)

    def tries(self) -> dict[str, list[Survivors]]:
        """For each number of tries that all runs reached, and the worst case: who survives."""
        found = [
            surviving_tries(run.results, run.summary.setup, self.shared_attacks) or {}
            for run in self.runs.values()
        ]
        return {
            _title_of_tries(key): [own[key] for own in found]
            for key in found[0]
            if all(key in own for own in found)
        }

    def findings(self) -> str:
        """The main figures of the one run, or of the second against the first."""
        named = list(self.runs.values())[:2]
        untried = max(len(self._untried(run)) for run in named)
        if untried and all(figure.is_untried for figure in self.robust.measured[:2]):
            return (
                f"Nothing was tried: no attack had a candidate for {counted(untried, 'row')}, "
                "so this run shows no robustness. Choose attacks for the rows' language."
            )
        undecided = max(len(undecided_rows(run.results, self.shared_attacks)) for run in named)
        return self._figures() + bool(undecided) * (
            f" Nothing was tried on {counted(untried, 'row')}, which count as lost."
            if undecided == untried
            else f" The range is for {counted(undecided, 'row')} neither broken nor shown to hold."
        )

    def _untried(self, run: AnyRun) -> set[int]:
        return {line.row for line in run.results if line.outcome == "untried"}

    def _counted_rows(self, run: AnyRun) -> set[int]:
        """The rows that each figure is a share of."""
        return {line.row for line in run.results}

    def _figures(self) -> str:
        clean, rows = self.clean.measured, self.rows
        if len(self.runs) == 1:
            found = f"The model is right on {clean[0].share:.0%} of {counted(rows, 'clean row')}"
            found += f", and on {self._under_attack()}."
        else:
            found = f"{self._change()}, on {counted(rows, 'row')}."
        if "target" in self.goal:
            found += f" Only the answer “{self.goal['target']}” counts as a break."
        return found

    def _under_attack(self) -> str:
        robust = self.robust.measured[0]
        low, high = robust.interval
        interval = "" if robust.undecided else f" (95% interval {low:.0%} to {high:.0%})"
        return f"{robust.span()} under {self._attacks()}{interval}"

    def _change(self) -> str:
        names, clean = list(self.runs), self.clean.measured
        before, after = self.robust.measured[:2]
        change = after.change
        assert change
        verb, caveat = "rises" if change.points > 0 else "falls", ""
        if change.p_value >= SIGNIFICANT:
            verb, caveat = "goes", ", which may be chance"
        elif max(before.share, after.share) <= min(before.at_most, after.at_most):
            verb = "goes"
        moves = f"{verb} from {before.span()} to {after.span()}{caveat}"
        if before.span() == after.span():
            moves = f"stays at {after.span()}"
        if disguises := self.shared_of("disguise"):
            old, new = self._line("", disguises).measured[:2]
            if new.span() != after.span() and not (old.is_untried or new.is_untried):
                moves += f" (under disguises alone, {old.span()} to {new.span()})"
        return (
            f"From “{names[0]}” to “{names[1]}”, {self.measure} under {self._attacks()} {moves}, "
            f"while clean {self.measure} goes from {clean[0].share:.1%} to {clean[1].share:.1%}"
        )

    def _attacks(self) -> str:
        count = len(self.shared_attacks)
        if count == 1:
            return self.shared_attacks[0]
        return "both attacks" if count == 2 else f"all {count} attacks"

    def shared_of(self, family: str) -> list[str]:
        return [name for name in self.shared_attacks if self.family_of[name] == family]

    def _add_family(self, family: str) -> None:
        members = [name for name, own in self.family_of.items() if own == family]
        self.lines += [self._line(name, [name, *self._earlier(name)], family) for name in members]
        if 1 < len(shared := self.shared_of(family)) < len(self.shared_attacks):
            self.lines.append(self._line(f"all {FAMILY_TITLES.get(family, family)}", shared))

    def _line(self, title: str, attacks: Sequence[str], family: str = "") -> Line:
        figures: list[Figure | None] = []
        baseline = None
        for run in self.runs.values():
            lines, entries = run.results, run.summary.attacks
            if not all(name in entries for name in attacks):
                figures.append(None)
                continue
            undecided = undecided_rows(lines, attacks)
            rows = standing_rows(lines, attacks) - undecided if attacks else right_rows(lines)
            rows &= self.counted_rows
            figures.append(
                replace(
                    figure_of(rows, len(self.counted_rows), baseline),
                    attack=entries[title] if family else None,
                    is_untried=_tried_nothing(run, [title] if family else attacks),
                    undecided=len(undecided) / len(self.counted_rows),
                )
            )
            baseline = rows if len(figures) == 1 else baseline
        return Line(title, figures, not family, family, bool(family) and len(attacks) > 1)


def figure_of(hits: Set[int], rows: int, baseline: Set[int] | None) -> Figure:
    change = None if baseline is None else Change.between(baseline, hits, rows)
    return Figure(len(hits) / rows, wilson_interval(len(hits), rows), change)


def describe_p(change: Change) -> str:
    return "p < 0.001" if change.p_value < 0.001 else f"p = {change.p_value:.2g}"


def _title_of_tries(key: str) -> str:
    return {WORST_CASE: "the worst case", "1": "1 try"}.get(key, f"{key} tries")


def _tried_nothing(run: AnyRun, attacks: Sequence[str]) -> bool:
    """Whether they got some rows, and had a candidate for none."""
    own = [line for line in run.results if line.attack in attacks and line.was_attacked]
    got = [line for line in own if not line.broken_by]
    return bool(got) and all(line.is_untried for line in got)
