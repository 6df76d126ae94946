"""`--dry-run`: the most queries that a run would make, worked out from its rows and options."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from inure.attacks.scorer import QUERIES_FOR_NOISE
from inure.auditing.plan import AttackChoice
from inure.data.rows import Row
from inure.runtime.http.options import HttpOptions, is_url
from inure.workflows.task import TaskChoice


@dataclass(frozen=True)
class Cost:
    steps: Mapping[str, int]
    """The most queries of each step, without retries."""
    model: Any
    http: HttpOptions

    def summary(self) -> dict[str, Any]:
        summary = {"queries": sum(self.steps.values()), "steps": dict(self.steps)}
        if not is_url(self.model):
            return summary
        from inure.runtime.http.service import Service

        size, cap = Service(self.model, self.http).batch_size, self.http.settings.max_total_queries
        return summary | {"batch_size": size, "max_total_queries": cap}

    def __str__(self) -> str:
        summary = self.summary()
        total, size = summary["queries"], summary.get("batch_size")
        in_calls = f", up to {size} to a call" * bool(size)
        lines = [f"At most {total:,} " + ("calls:" if size == 1 else f"queries{in_calls}:")]
        lines += [f"{count:>12,}  {step}" for step, count in self.steps.items() if count]
        if total > (cap := summary.get("max_total_queries") or total):
            lines.append(f"The run stops at {cap:,}. --set http.max_total_queries=N raises that.")
        lines.append("Nothing was asked or written. Fewer rows and --max-queries cost less.")
        return "\n".join(lines)


def turns_in(rows: Iterable[Row]) -> int:
    return sum(len(row.by_turn()) for row in rows)


def audit_steps(
    task: TaskChoice,
    choice: AttackChoice,
    is_remote: bool,
    max_queries: int | None,
    is_guarded: bool = False,
) -> dict[str, int]:
    """The bound is reached where the model is right on every row and no attack succeeds."""
    attacked = len(task.data.with_label(task.evade, task.label_map) or task.data.rows)
    budgets = choice.queries_for(is_remote, max_queries)
    steps = {
        "the clean rows": QUERIES_FOR_NOISE + turns_in(task.data.rows),
        **{f"{name}, {most:,} a row": attacked * most for name, most in budgets.items()},
    }
    return {step: count * readings(is_guarded) for step, count in steps.items()}


def readings(is_guarded: bool) -> int:
    """A guard may also ask its model about a text as it is shown, and about what it hides."""
    return 3 if is_guarded else 1
