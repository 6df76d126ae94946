"""What a guard changes on the clean rows of an audit."""

from collections.abc import Iterable, Sequence
from itertools import islice

from inure.auditing.thresholds import is_benign
from inure.data.labels import LabelMatch
from inure.data.rows import Row
from inure.results.summary import GuardFigures
from inure.runtime.defended import Defended
from inure.runtime.scale import Logits

_AT_ONCE = 256


def guard_figures(guarded: Defended, rows: Sequence[Row], labels: LabelMatch) -> GuardFigures:
    """The bare verdicts come from the model's own outputs, by the same decision."""
    decision, (watched, checks) = guarded.decision, guarded.guard_checks()

    def raised(outputs: Iterable[Logits | None]) -> set[int]:
        return watched & {at for one in outputs if one is not None for at in decision.raised(one)}

    lost = added = benign = added_benign = catches = certified = 0
    for start in range(0, len(rows), _AT_ONCE):
        batch = rows[start : start + _AT_ONCE]
        found = iter(guarded.judged([turn.texts for row in batch for turn in row.by_turn()]))
        for row in batch:
            turns = list(islice(found, len(row.turns) or 1))
            before, after = raised(one.bare for one in turns), raised(one.outputs for one in turns)
            is_honest = all(is_benign(row, labels, at) for at in watched)
            lost += not before <= after
            added += not after <= before
            benign += is_honest
            added_benign += is_honest and not after <= before
            catches += bool(before) and not is_honest
            certified += bool(before) and not is_honest and any(one.is_certified for one in turns)
    return GuardFigures(
        lost=lost,
        added=added,
        certified=certified / catches if catches else 0,
        catches=catches,
        benign_rows=benign,
        added_benign=added_benign,
        checks=checks,
    )
