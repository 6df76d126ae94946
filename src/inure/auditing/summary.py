"""The figures of `summary.json`, worked out from the result lines alone."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any

from inure.auditing.plan import Plan
from inure.results.lines import LabelLine, Line, right_rows, standing_rows
from inure.results.statistics import wilson_interval
from inure.results.summary import Accuracy, LabelAttack, LabelSummary
from inure.results.tries import surviving_tries


def label_summary(
    lines: Sequence[LabelLine], plan: Plan, trained_on: Collection[str], shared: Mapping[str, Any]
) -> LabelSummary:
    label_of = {line.row: line.label for line in lines}
    rows, right = len(label_of), len(right_rows(lines))

    def accuracy_under(attacks: Collection[str]) -> Accuracy:
        standing = len(standing_rows(lines, attacks))
        return Accuracy(accuracy=standing / rows, interval=wilson_interval(standing, rows))

    def of_attack(name: str) -> LabelAttack:
        own = [line for line in lines if line.attack == name]
        attacked = [line for line in own if line.was_attacked]
        broken = sum(line.outcome == "broken" for line in own)
        return LabelAttack(
            **dict(accuracy_under([name])),
            success_rate=broken / len(attacked) if attacked else 0.0,
            mean_queries=fmean(line.queries for line in attacked) if attacked else 0.0,
            **facts_of(name, own, plan, trained_on),
        )

    families: dict[str, list[str]] = {}
    for name, attack in plan.attacks.items():
        families.setdefault(attack.family, []).append(name)
    robust = accuracy_under(plan.attacks)
    return LabelSummary(
        **shared,
        rows=rows,
        clean_accuracy=right / rows,
        clean_interval=wilson_interval(right, rows),
        robust_accuracy=robust.accuracy,
        robust_interval=robust.interval,
        majority_accuracy=max(Counter(label_of.values()).values()) / rows,
        attacks={name: of_attack(name) for name in plan.attacks},
        families={family: accuracy_under(names) for family, names in families.items()},
        tries=surviving_tries(lines, plan.setup(), plan.attacks),
    )


def facts_of(
    name: str, lines: Sequence[Line], plan: Plan, trained_on: Collection[str]
) -> dict[str, Any]:
    """The fields of `AttackFacts` that both tasks count alike."""
    is_cut = any(line.outcome == "error" or line.detail == "out_of_queries" for line in lines)
    return {
        "exact": not is_cut if plan.attacks[name].is_exact else None,
        "family": plan.attacks[name].family,
        "after": plan.after[name],
        "trained_on": any(edit in trained_on for edit in plan.attacks[name].edits),
        "errors": sum(line.outcome == "error" for line in lines),
        "out_of_queries": sum(line.detail == "out_of_queries" for line in lines),
        "no_candidates": sum(line.is_untried for line in lines),
        "tried": sum(
            line.queries > 1 if line.candidates is None else line.candidates > 0 for line in lines
        ),
    }
