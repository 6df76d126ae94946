"""The probability of each of several overlapping readings, over all ways to combine them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

Arc = tuple[int, int, float]
"""A span and its gain over the text as written, in powers of ten."""


def probabilities(arcs: Sequence[Arc]) -> list[float]:
    before = _totals(arcs)
    after = _totals([(-end, -start, gain) for start, end, gain in arcs])
    total = before[max(before)]
    return [min(10 ** (before[start] + gain + after[-end] - total), 1) for start, end, gain in arcs]


def _totals(arcs: Sequence[Arc]) -> dict[int, float]:
    """log10 of the summed odds of all ways to each place."""
    ending = defaultdict(list)
    for start, end, gain in arcs:
        ending[end].append((start, gain))
    places = sorted({place for arc in arcs for place in arc[:2]})
    totals = {places[0]: 0.0}
    for previous, place in pairwise(places):
        ways = [totals[previous], *(totals[start] + gain for start, gain in ending[place])]
        best = max(ways)
        totals[place] = best + math.log10(sum(10 ** (way - best) for way in ways))
    return totals
