"""The figures of `summary.json`, worked out from the result lines alone."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

from inure.auditing.plan import Plan
from inure.results.run import Result, right_rows, standing_rows, was_attacked
from inure.results.statistics import wilson_interval


def figures(results: Sequence[Result], plan: Plan, trained_on: Collection[str]) -> dict[str, Any]:
    label_of = {result["row"]: result["label"] for result in results}
    rows, right = len(label_of), len(right_rows(results))

    def accuracy_under(attacks: Collection[str]) -> dict[str, Any]:
        standing = len(standing_rows(results, attacks))
        return {"accuracy": standing / rows, "interval": wilson_interval(standing, rows)}

    def of_attack(name: str) -> dict[str, Any]:
        own = [result for result in results if result["attack"] == name]
        tried = [result for result in own if was_attacked(result)]
        broken = sum(result["outcome"] == "broken" for result in own)
        return {
            **accuracy_under([name]),
            "success_rate": broken / len(tried) if tried else 0.0,
            "mean_queries": fmean(result["queries"] for result in tried) if tried else 0.0,
            **facts_of(name, own, plan, trained_on),
        }

    families: dict[str, list[str]] = {}
    for name, attack in plan.attacks.items():
        families.setdefault(attack.family, []).append(name)
    robust = accuracy_under(plan.attacks)
    return {
        "rows": rows,
        "clean_accuracy": right / rows,
        "clean_interval": wilson_interval(right, rows),
        "robust_accuracy": robust["accuracy"],
        "robust_interval": robust["interval"],
        "majority_accuracy": max(Counter(label_of.values()).values()) / rows,
        "attacks": {name: of_attack(name) for name in plan.attacks},
        "families": {family: accuracy_under(names) for family, names in families.items()},
    }


def facts_of(
    name: str, results: Sequence[Result], plan: Plan, trained_on: Collection[str]
) -> dict[str, Any]:
    """What a summary says of an attack in either task."""
    details = Counter(result["detail"] for result in results)
    return {
        "family": plan.attacks[name].family,
        "after": plan.after[name],
        "trained_on": any(edit in trained_on for edit in plan.attacks[name].edits),
        "errors": sum(result["outcome"] == "error" for result in results),
        "out_of_queries": details["out_of_queries"],
        "no_candidates": details["no_candidates"],
    }
