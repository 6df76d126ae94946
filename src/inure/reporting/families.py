"""A verdict on each family of attacks, from the share of the clean successes that survive it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from inure.results.lines import LabelLine, standing_rows, undecided_rows
from inure.results.statistics import wilson_interval
from inure.text.escaping import counted

FAMILY_TITLES = {
    "disguise": "disguises",
    "encoding": "encodings",
    "padding": "padding",
    "mixture": "padded disguises",
    "rewording": "rewordings",
    "recorded": "recorded attacks",
}
ALWAYS_JUDGED = ("disguise", "padding", "rewording")
HOLDS, HOLDS_AT_LEAST, _PARTLY_HOLDS = 0.9, 0.8, 0.5
"""The share that must survive, the low end of its interval, and the share for a partial hold."""


@dataclass(frozen=True)
class Survival:
    """Of the rows that were right when clean, and that the attacker wanted."""

    is_tested: bool
    rows: int = 0
    held: int = 0
    broken: int = 0
    undecided: int = 0
    cut_short: int = 0
    """Those of `held` on which every search ran out of queries."""
    was_tried: bool = False

    @property
    def is_measured(self) -> bool:
        return self.is_tested and self.was_tried

    @property
    def share(self) -> float:
        return self.held / self.rows

    @property
    def interval(self) -> list[float]:
        return wilson_interval(self.held, self.rows)

    @property
    def leaks(self) -> bool:
        return self.rows - self.broken < HOLDS * self.rows

    @property
    def verdict(self) -> str:
        if not self.is_measured:
            return "nothing tried" if self.is_tested else "not tested"
        if self.rows - self.broken < _PARTLY_HOLDS * self.rows:
            return "breaks"
        shown = self.held - self.cut_short
        if self.leaks:
            return "partly holds" if shown >= _PARTLY_HOLDS * self.rows else "not shown"
        is_sure = wilson_interval(shown, self.rows)[0] >= HOLDS_AT_LEAST
        return "holds" if is_sure and shown >= HOLDS * self.rows else "not shown"

    @property
    def doubts(self) -> str:
        errors = self.rows - self.held - self.broken - self.undecided
        counts = {
            f"{self.undecided} undecided": self.undecided,
            f"{self.cut_short} out of queries": self.cut_short,
            counted(errors, "error"): errors,
        }
        found = ", ".join(text for text, count in counts.items() if count)
        return found or "too few rows" * (self.verdict == "not shown")


def getting_through(families: Sequence[str]) -> str:
    """A sentence that names them, or nothing if there are none."""
    plain = [family for family in families if family != "mixture"]
    names = " and ".join(FAMILY_TITLES[family] for family in plain or families)
    return names and f"{names.capitalize()} {'gets' if plain == ['padding'] else 'get'} through."


def survival(lines: Collection[LabelLine], attacks: Collection[str]) -> Survival:
    own = [line for line in lines if line.attack in attacks and line.was_attacked]
    undecided = undecided_rows(own, attacks)
    held = standing_rows(own, attacks) - undecided
    tried = [line for line in own if not line.is_untried]
    return Survival(
        is_tested=bool(attacks),
        rows=len({line.row for line in own}),
        held=len(held),
        broken=len({line.row for line in own if line.outcome == "broken"}),
        undecided=len(undecided),
        cut_short=len(held - {line.row for line in tried if line.detail != "out_of_queries"}),
        was_tried=bool(tried),
    )
