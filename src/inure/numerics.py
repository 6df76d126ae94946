"""The few functions for which inure-runtime would need scipy, a third of its size."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Z = NormalDist().inv_cdf(0.975)


def softmax(logits: ArrayLike, axis: int = -1) -> NDArray[np.float64]:
    powers = np.exp(np.subtract(logits, np.max(logits, axis, keepdims=True)))
    return powers / powers.sum(axis, keepdims=True)


def expit(logits: ArrayLike) -> NDArray[np.float64]:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.negative(logits)))


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def wilson_bounds(hits: int, rows: int) -> list[float]:
    """Of the 95% score interval."""
    middle, half = hits + _Z**2 / 2, _Z * math.sqrt(hits * (rows - hits) / rows + _Z**2 / 4)
    low, high = ((middle + sign * half) / (rows + _Z**2) for sign in (-1, 1))
    return [low if hits else 0.0, high if hits < rows else 1.0]


def sign_test(won: int, lost: int) -> float:
    """The exact two-sided p-value."""
    count = won + lost
    whole = math.lgamma(count + 1) - count * math.log(2)
    ways = (math.lgamma(k + 1) + math.lgamma(count - k + 1) for k in range(min(won, lost) + 1))
    return 1.0 if abs(won - lost) < 2 else 2 * math.fsum(math.exp(whole - one) for one in ways)


def greedy_matching(gains: NDArray[np.float64]) -> list[tuple[int, int]]:
    """Rows paired with columns, the largest gain first. Optimal where each row has its own best."""
    left, pairs = gains.astype(float), []
    for _ in range(min(gains.shape)):
        row, column = divmod(int(left.argmax()), left.shape[1])
        left[row], left[:, column] = -np.inf, -np.inf
        pairs.append((row, column))
    return sorted(pairs)
