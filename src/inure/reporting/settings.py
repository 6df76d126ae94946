"""Which of a run's `--set` values another command would accept."""

from collections.abc import Iterable

from inure.results.summary import Summary


def for_the_model(assignments: Iterable[str]) -> list[str]:
    return [one for one in assignments if one.startswith("http.")]


def for_an_audit(assignments: Iterable[str], summary: Summary) -> list[str]:
    """Those that the run's audit took, as opposed to its guard or its training."""
    owners = {**(summary.setup.get("attacks") or {}), "validity": summary.setup.get("rules") or {}}

    def is_taken(assignment: str) -> bool:
        scope, _, field = assignment.partition("=")[0].rpartition(".")
        if scope:
            return scope == "http" or scope in owners
        return any(field.replace("-", "_") in fields for fields in owners.values())

    return list(filter(is_taken, assignments))
