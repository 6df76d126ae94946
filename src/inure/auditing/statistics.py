"""Intervals and paired tests."""

from collections.abc import Set
from dataclasses import dataclass

from scipy.stats import binomtest


def wilson_interval(hits: int, rows: int) -> list[float]:
    interval = binomtest(hits, rows).proportion_ci(0.95, method="wilson")
    return [float(interval.low), float(interval.high)]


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
        differing = self.won + self.lost
        return float(binomtest(self.won, differing).pvalue) if differing else 1.0
