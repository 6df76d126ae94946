"""Finding the few things that matter among many, in few queries."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from inure.attacks.base import Request
from inure.text.spans import Edits

Item = TypeVar("Item")
_SPLIT_AT_ONCE = 4


def weighed(
    items: Sequence[Item],
    without: Callable[[Sequence[Item]], Edits],
    margin: float,
    queries: int,
    weight: Callable[[float], float] = float,
) -> Generator[Request, list[float], dict[tuple[Item, ...], float]]:
    """Runs of the items, each with what its absence takes off the margin.

    Where the queries do not reach to one for each item, the heaviest runs are halved in turn.
    `weight` turns a gain into a weight.
    """
    size = 1 if len(items) <= queries else -(-len(items) // max(queries // 3, 1))
    new = [tuple(items[at : at + size]) for at in range(0, len(items), size)]
    gains: dict[tuple[Item, ...], float] = {}
    while new:
        margins = yield Request([without(run) for run in new], is_probe=True)
        gains |= {run: margin - left for run, left in zip(new, margins, strict=True)}
        queries -= len(new)
        long = sorted((run for run in gains if len(run) > 1), key=lambda run: -weight(gains[run]))
        new = []
        for run in long[: max(min(_SPLIT_AT_ONCE, queries // 2), 0)]:
            del gains[run]
            new += [run[: len(run) // 2], run[len(run) // 2 :]]
    return gains


def needed(edits: Edits, left: int) -> Generator[Request, list[float], tuple[Edits, int]]:
    """Those of the edits without which the model is no longer fooled, and the queries left.

    Large groups are taken back first, so that a long text costs few queries.
    """
    size = len(edits)
    while size > 1:
        size = (size + 1) // 2
        for group in [set(edits[at : at + size]) for at in range(0, len(edits), size)]:
            if left <= 0:
                return edits, left
            if fewer := tuple(edit for edit in edits if edit not in group):
                (margin,) = yield Request([fewer], is_probe=True)
                edits, left = fewer if margin < 0 else edits, left - 1
    return edits, left
