"""What an audit's attacker wants: any wrong label, one label, or to slip past a filter."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from inure.attacks.goal import Goal
from inure.data.labels import LabelMatch
from inure.errors import InputError, quoted
from inure.results.run import Result, right_rows, standing_rows
from inure.results.statistics import wilson_interval


@dataclass(frozen=True)
class Aim:
    target: int | None = None
    evade: int | None = None

    @classmethod
    def of(cls, target: object, evade: object, labels: LabelMatch) -> "Aim":
        if target is not None and evade is not None:
            raise InputError("Give --target or --evade, not both.")
        aim = cls(_class_for("--target", target, labels), _class_for("--evade", evade, labels))
        if not any(map(aim.goal_for, labels.class_of.values())):
            option = f"--evade {evade}" if target is None else f"--target {target}"
            raise InputError(
                f"{option} leaves no row to attack, since the rows' labels are "
                f"{quoted(labels.class_of)}."
            )
        return aim

    def goal_for(self, true_class: int) -> Goal | None:
        """None where this attacker has no reason to touch the row."""
        if true_class == self.target or self.evade not in (None, true_class):
            return None
        return Goal(true_class, self.target)

    def setup(self, labels: LabelMatch) -> dict[str, Any] | None:
        if self.evade is not None:
            return {"evade": [name for name, at in labels.class_of.items() if at == self.evade]}
        return None if self.target is None else {"target": labels.name_of(self.target)}


def filter_rows(
    results: Sequence[Result], caught: Collection[str]
) -> tuple[set[int], set[int], set[int]]:
    """The rows that a filter should stop, the others, and those of the others that it stops."""
    positive = {result["row"] for result in results if result["label"] in caught}
    negative = {result["row"] for result in results} - positive
    stopped = {result["row"] for result in results if result["predicted"] in caught}
    return positive, negative, stopped & negative


def filter_figures(
    results: Sequence[Result], attacks: Collection[str], caught: Collection[str]
) -> dict[str, Any]:
    """A filter for the labels `caught`: how many such rows it stops, and how many others."""
    positive, negative, alarms = filter_rows(results, caught)
    figures: dict[str, Any] = {"rows": len(positive), "other_rows": len(negative)}
    for name, hits, rows in (
        ("clean_recall", right_rows(results), positive),
        ("robust_recall", standing_rows(results, attacks), positive),
        ("false_positive_rate", alarms, negative),
    ):
        count = len(hits & rows)
        figures[name] = count / len(rows) if rows else None
        figures[f"{name}_interval"] = wilson_interval(count, len(rows)) if rows else None
    return figures


def _class_for(option: str, label: object, labels: LabelMatch) -> int | None:
    if label is None:
        return None
    if (found := labels.find(label)) is None:
        known = dict.fromkeys([*labels.class_of, *labels.classes])
        raise InputError(f"{option} {label} is not a label. The labels are {quoted(known)}.")
    return found
