"""What an attack that tries everything has proved."""

from collections.abc import Iterator

from inure.reporting.comparison import Comparison
from inure.results.run import LabelRun
from inure.text.escaping import counted

_THREATS = {"exhaustive": "one typo in one word"}


def guarantees(comparison: Comparison) -> Iterator[str]:
    for name, run in comparison.runs.items():
        for attack in _THREATS.keys() & run.summary.attacks.keys():
            if guarantee := _guarantee(run, attack):
                yield guarantee if len(comparison.runs) == 1 else f"({name}) {guarantee}"


def _guarantee(run: LabelRun, attack: str) -> str | None:
    own = [line for line in run.results if line.attack == attack and line.was_attacked]
    searched = [line for line in own if not line.is_untried and not line.broken_by]
    if not searched:
        return None
    threat = _THREATS[attack]
    if any(flag.startswith("randomised:") for flag in run.summary.flags):
        return f"{attack} tried {threat}, but proves nothing of a model that answers at random."
    held = [line for line in searched if line.outcome == "held"]
    spent = sum(line.detail == "out_of_queries" for line in held)
    broken = sum(line.outcome == "broken" for line in searched)
    proved = len(held) - spent
    found = f"{proved} of {counted(len(own), 'attacked row')} withstand every such typo"
    if proved + broken == len(own):
        return f"The figure of {attack} is exact for {threat}: {found}. Other edits may break them."
    others = {
        "out of queries": spent,
        "broken earlier by another attack": sum(bool(line.broken_by) for line in own),
    }
    others["undecided"] = len(own) - proved - broken - sum(others.values())
    left = ", ".join(f"{count} {cause}" for cause, count in others.items() if count)
    return (
        f"{attack} is exact for {threat} only where it got to the end: {found}. "
        f"Not settled: {left}."
    )
