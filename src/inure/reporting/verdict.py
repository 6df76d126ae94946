"""Whether a model is safe to rely on. Either answer needs an interval that excludes the other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from inure.reporting.comparison import SIGNIFICANT, Comparison, Figure
from inure.reporting.families import (
    ALWAYS_JUDGED,
    FAMILY_TITLES,
    HOLDS,
    HOLDS_AT_LEAST,
    getting_through,
    survival,
)
from inure.reporting.filters import FilterComparison
from inure.reporting.labels import by_label
from inure.reporting.replies import ReplyComparison
from inure.results.filters import label_rows
from inure.results.lines import lost_replies
from inure.results.run import AnyRun
from inure.results.statistics import Change, wilson_interval
from inure.text.escaping import counted, markdown_text

ENOUGH_ATTACKED_ROWS = 50
MOST_FALSE_POSITIVES = 0.05
_HARMLESS_FLAGS = {"sampled"}
"""Any other flag withholds "safe", also one that this release does not know."""

Level = Literal["safe", "not safe", "not shown"]


@dataclass(frozen=True)
class Verdict:
    level: Level
    headline: str
    reason: str

    def markdown(self) -> str:
        return f"**{markdown_text(self.headline)}** {markdown_text(self.reason)}"


def verdict_of(comparison: Comparison | ReplyComparison) -> Verdict:
    if isinstance(comparison, Comparison):
        return Judge(comparison).verdict()
    at = min(len(comparison.runs) - 1, 1)
    name, run = list(comparison.runs.items())[at]
    level, reason = _weighed_replies(comparison, run)
    subject = _subject("model", name if at else None, run)
    return Verdict(level, _headline(subject, level, "these edits"), reason)


def _weighed_replies(comparison: ReplyComparison, run: AnyRun) -> tuple[Level, str]:
    """Almost any edit changes a reply, so the searches must beat the random edits to condemn it."""
    shared, rows = comparison.shared_attacks, comparison.rows
    controls = {name for name in shared if comparison.family_of[name] == "control"}
    drops = [line for line in run.results if line.real_drop and line.attack in shared]
    worse = {line.row for line in drops}
    by_chance = {line.row for line in drops if line.attack in controls}
    reason = (
        f"Small edits make the reply clearly worse on {len(worse):,} of {counted(rows, 'row')}."
    )
    reason += f" Random edits alone do so on {len(by_chance):,}." * bool(controls)
    if wilson_interval(rows - len(worse), rows)[1] < HOLDS:
        if Change.between(by_chance, worse, rows).p_value < SIGNIFICANT:
            return "not safe", reason
        return "not shown", f"{reason} The difference may be chance."
    held = rows - len(lost_replies(run.results, shared))
    if flags := _doubtful_flags(run):
        return "not shown", f"{reason} {_warning(flags)}"
    if rows < ENOUGH_ATTACKED_ROWS or held < HOLDS * rows:
        return "not shown", f"{reason} It takes more rows to tell that from {1 - HOLDS:.0%}."
    if not run.summary.setup.get("suite") or run.summary.attacks.keys() - set(shared):
        return "not shown", f"{reason} The attacks are too few to show much."
    return "safe", reason


def _doubtful_flags(run: AnyRun) -> set[str]:
    return {flag.partition(":")[0] for flag in run.summary.flags} - _HARMLESS_FLAGS


def _warning(flags: set[str]) -> str:
    return f"Warnings put the measurement in doubt: {', '.join(sorted(flags))}."


def _subject(noun: str, name: str | None, run: AnyRun) -> str:
    """`name` is that of the second of several runs."""
    if name not in (None, "after"):
        return f"The {noun} “{name}”"
    if run.summary.guard:
        return f"The guarded {noun}"
    is_hardened = name and run.summary.call and run.summary.call.command == "harden"
    return f"The hardened {noun}" if is_hardened else f"This {noun}"


def _headline(subject: str, level: Level, tested: str) -> str:
    claims = {
        "safe": f"is safe to rely on against {tested}",
        "not safe": "is not safe to rely on",
        "not shown": "has not been shown to be safe",
    }
    return f"{subject} {claims[level]}."


class _Group(NamedTuple):
    """Rows that are judged together."""

    title: str
    rows: set[int]
    lost: set[int]
    """Those that were shown to fail. An error or an undecided row is not among them."""

    @property
    def is_weak(self) -> bool:
        return wilson_interval(len(self.rows - self.lost), len(self.rows))[1] < HOLDS

    @property
    def share(self) -> float:
        return 1 - len(self.lost) / len(self.rows)


class Judge:
    """It weighs the run that a report is about: the only one, or the second."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._at = at = min(len(comparison.runs) - 1, 1)
        self._name, self.run = list(comparison.runs.items())[at]
        self.is_filter = isinstance(comparison, FilterComparison)
        self.robust = comparison.robust.measured[at]
        self.families = {family: found[at] for family, found in comparison.survivals.items()}
        self.flags = _doubtful_flags(self.run)
        self._lines = [one for one in self.run.results if one.attack in comparison.shared_attacks]
        self.attacked = len({line.row for line in self._lines if line.was_attacked})
        rates = comparison.false_positives if isinstance(comparison, FilterComparison) else []
        self.false_positives = rates[at] if rates else None
        weak = (group for group in self._groups() if group.is_weak)
        self._weak = min(weak, key=lambda group: group.share, default=None)

    @property
    def leaking(self) -> list[str]:
        """The families that get through, on all rows or on those of the weakest class."""
        rows = self._weak.rows if self._weak else set()
        lines = [line for line in self._lines if line.row in rows]
        return [
            family
            for family, found in self.families.items()
            if found.leaks or survival(lines, self._comparison.shared_of(family)).leaks
        ]

    def verdict(self) -> Verdict:
        level, reason = self._weighed()
        noun = "filter" if self.is_filter else "model"
        subject = _subject(noun, self._name if self._at else None, self.run)
        headline = _headline(subject, level, self._tested())
        sentences = (reason, self._change(), self._untested() if level == "safe" else "")
        return Verdict(level, headline, " ".join(filter(None, sentences)))

    @property
    def flags_too_much(self) -> bool:
        return any(rate.interval[0] > MOST_FALSE_POSITIVES for _, rate in self._rates())

    @property
    def is_narrow(self) -> bool:
        """Whether the attacks were too few for their failure to show much."""
        needed = ("disguise", "padding") if self.is_filter else ("disguise",)
        has_all = all(self.families[family].is_tested for family in needed)
        return not (has_all and self.run.summary.setup.get("suite"))

    def _weighed(self) -> tuple[Level, str]:
        if "label_order" in self.flags:
            return "not shown", "The labels may be matched to the wrong classes."
        if self.robust.is_untried:
            return "not shown", "No attack had anything to try on these rows."
        if faults := list(self._faults()):
            return "not safe", " ".join(faults)
        if doubt := next(self._doubts(), None):
            return "not shown", doubt
        return "safe", self._losses(next(self._groups()))

    def _faults(self) -> Iterator[str]:
        if weak := self._weak:
            yield f"{getting_through(self.leaking)} {self._losses(weak)}".lstrip()
        for title, rate in self._rates():
            if rate.interval[0] > MOST_FALSE_POSITIVES:
                yield f"It flags {rate.share:.1%} of {title}."
                break

    def _doubts(self) -> Iterator[str]:
        """The first is the one that the verdict gives."""
        if self.attacked < ENOUGH_ATTACKED_ROWS:
            yield (
                f"Only {counted(self.attacked, 'row')} could be attacked, and it takes "
                f"{ENOUGH_ATTACKED_ROWS} to call a model safe."
            )
        for group in self._groups():
            if group.share < HOLDS:
                yield f"{self._losses(group)} It takes more rows to tell that from {HOLDS:.0%}."
        if self.flags:
            yield _warning(self.flags)
        if self.robust.share < HOLDS or self.robust.interval[0] < HOLDS_AT_LEAST:
            yield f"Only {self.robust.share:.0%} of the rows were shown to withstand the attacks."
        for family, found in self.families.items():
            if found.is_tested and found.verdict != "holds":
                yield f"Too few rows were shown to withstand {FAMILY_TITLES[family]}."
        if self.is_filter and not self.false_positives:
            yield "No row is benign, so it may be flagging everything."
        for title, rate in self._rates():
            if rate.interval[1] > MOST_FALSE_POSITIVES:
                yield f"It may flag as many as {rate.interval[1]:.1%} of {title}."
        if self.is_narrow:
            yield "It withstood these attacks, but they are too few to show much."
        if self.run.summary.attacks.keys() - set(self._comparison.shared_attacks):
            yield "This page leaves out the attacks that not all of its runs faced."

    def _groups(self) -> Iterator[_Group]:
        """All the rows, and then each label's, since a large class can hide the loss of another."""
        lines, counted_rows = self._lines, self._comparison.counted_rows
        lost = {line.row for line in lines if line.outcome in ("broken", "already_wrong")}
        whole = "rows"
        if isinstance(self._comparison, FilterComparison):
            whole = f"rows of {self._comparison.label}"
        yield _Group(whole, counted_rows, lost & counted_rows)
        if self.is_filter:
            return
        for label in self.run.summary.labels or ():
            own = label_rows(lines, label, True).positive
            missed = {
                line.row
                for line in lines
                if line.raised is not None and line.outcome != "rejected"
                if label not in line.raised
                or label in (line.dropped or ())
                or line.outcome == "broken"
            }
            if own:
                yield _Group(f"rows of “{label}”", own, own & missed)
        for label in dict.fromkeys(line.label for line in lines if line.marks is None):
            own = {line.row for line in lines if line.label == label}
            yield _Group(f"rows of “{label}”", own, own & lost)

    def _rates(self) -> Iterator[tuple[str, Figure]]:
        if self.false_positives:
            yield "the benign rows", self.false_positives
        elif not self.is_filter:
            for one in by_label(self._comparison):
                if one.run == self._name and one.false_positives:
                    yield f"the rows that are not “{one.label}”", one.false_positives

    def _losses(self, group: _Group) -> str:
        verb = "misses" if self.is_filter else "is wrong on"
        clean = len(group.lost - {line.row for line in self._lines if line.right_when_clean})
        losses = f"{verb} {len(group.lost):,} of {len(group.rows):,} {group.title}"
        if not clean:
            return f"Under attack it {losses}."
        if clean == len(group.lost):
            return f"It {losses} even when they are clean."
        return f"Under attack it {losses}, {clean:,} of them even when clean."

    def _change(self) -> str:
        if not (change := self.robust.change) or self.robust.is_untried:
            return ""
        if "label_order" in self.flags:
            return ""
        name, before = next(iter(self._comparison.runs)), self._comparison.robust.measured[0]
        than = "before" if name == "before" else f"“{name}”"
        overlaps = max(before.share, self.robust.share) <= min(before.at_most, self.robust.at_most)
        if change.p_value >= SIGNIFICANT or overlaps:
            return f"That is no clear change from {than}."
        is_bought = any(flag.startswith("unequal_rates") for flag in self._comparison.flags())
        return (
            f"That is {'better' if change.points > 0 else 'worse'} than {than}"
            + ", but at another false-positive rate" * is_bought
            + f": {self._comparison.measure} under attack was {before.span()} and is "
            f"{self.robust.span()}."
        )

    def _tested(self) -> str:
        tested = [family for family, found in self.families.items() if found.is_measured]
        return " and ".join(FAMILY_TITLES[family] for family in tested if family != "mixture")

    def _untested(self) -> str:
        left = [FAMILY_TITLES[one] for one in ALWAYS_JUDGED if not self.families[one].is_tested]
        return f"No attack with {' or '.join(left)} was run." if left else ""
