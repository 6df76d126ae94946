"""Logistic regression with weights of 0 or more, over sets of terms."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from inure.numerics import expit

_STEPS = 150


class Example(NamedTuple):
    terms: Collection[str]
    target: float
    weight: float = 1.0


def fit_weights(
    examples: Sequence[Example], priors: Mapping[str, float], l2: float, l1: float
) -> tuple[dict[str, float], float]:
    """The weight of each term of `priors`, drawn towards its prior, and the sum of even odds.

    It is projected gradient descent with Adam's steps, since the runtime has no scipy.
    """
    number = {term: at for at, term in enumerate(priors)}
    cells = [
        (row, number[term])
        for row, example in enumerate(examples)
        for term in example.terms
        if term in number
    ]
    # The last column is in every row, and holds the intercept.
    cells += [(row, len(number)) for row in range(len(examples))]
    rows, columns = np.array(sorted(cells)).T
    targets, counts = np.array([example[1:] for example in examples]).T
    prior = np.array([*priors.values(), 0.0])
    is_a_term = np.arange(len(prior)) < len(number)
    # Pairs are many and rare, so more of them look telling by chance.
    penalties = l1 * np.array([*(1 + (" " in term) for term in priors), 0])
    weights = np.where(is_a_term, prior, -5.0)
    momentum, variance = np.zeros(len(prior)), np.zeros(len(prior))
    for step in range(1, _STEPS + 1):
        errors = counts * (expit(np.bincount(rows, weights[columns])) - targets)
        gradient = (
            np.bincount(columns, errors[rows]) + is_a_term * l2 * (weights - prior) + penalties
        )
        momentum += 0.1 * (gradient - momentum)
        variance += max(0.05, 1 / step) * (gradient**2 - variance)
        weights -= 0.3 * (1 - step / _STEPS) * momentum / (np.sqrt(variance) + 1e-9)
        np.maximum(weights, 0, out=weights, where=is_a_term)
    return dict(zip(priors, weights.tolist(), strict=False)), -float(weights[-1])
