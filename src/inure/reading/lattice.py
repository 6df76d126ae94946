"""The forward-backward algorithm, over all the ways to read a stretch of text."""

from collections.abc import Sequence
from math import inf, log10


def posteriors(arcs: Sequence[tuple[int, int, float]], length: int) -> list[float]:
    """The probability of each arc, among the paths from position 0 to `length`.

    An arc has a start, an end and a log10 score, and they come sorted by their starts.
    """
    forward, backward = [-inf] * (length + 1), [-inf] * (length + 1)
    forward[0] = backward[length] = 0.0
    for start, end, score in arcs:
        forward[end] = _log_sum(forward[end], forward[start] + score)
    for start, end, score in reversed(arcs):
        backward[start] = _log_sum(backward[start], backward[end] + score)
    total = forward[length]
    return [10 ** (forward[start] + score + backward[end] - total) for start, end, score in arcs]


def _log_sum(one: float, other: float) -> float:
    if one < other:
        one, other = other, one
    return one if other == -inf else one + log10(1 + 10 ** (other - one))
