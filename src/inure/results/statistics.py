"""Intervals and paired tests."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from inure.numerics import sign_test, wilson_bounds


def wilson_interval(hits: int, rows: int) -> list[float]:
    return wilson_bounds(hits, rows)


def mean_interval(values: Sequence[float]) -> list[float]:
    """The 95% percentile bootstrap."""
    from scipy.stats import bootstrap  # Only replies need it, and inure-runtime lacks it.

    if len(set(values)) == 1:
        return [values[0], values[0]]
    found = bootstrap([values], np.mean, batch=100, method="percentile", random_state=0)
    return [float(bound) for bound in found.confidence_interval]


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for being several tests."""
    corrected, highest = list(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[at] = highest = max(highest, min((len(p_values) - rank) * p_values[at], 1))
    return corrected


@dataclass(frozen=True)
class Change:
    """Two models on the same rows."""

    rows: int
    won: int
    lost: int

    @classmethod
    def between(cls, before: Set[int], after: Set[int], rows: int) -> "Change":
        return cls(rows, len(after - before), len(before - after))

    @property
    def points(self) -> float:
        return 100 * (self.won - self.lost) / self.rows

    @property
    def p_value(self) -> float:
        """McNemar's exact test."""
        return sign_test(self.won, self.lost)
