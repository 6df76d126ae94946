"""Fits named weights over lattices, as a conditional random field."""

from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from inure.reading.lattice import posteriors

_FORBIDDEN = -1000.0


class Arc(NamedTuple):
    start: int
    end: int
    features: Mapping[str, float]
    """Its log10 score is the sum of these, each times its weight."""
    is_right: bool
    """Whether a right path may use it."""


class Lattice(NamedTuple):
    arcs: Sequence[Arc]
    """Sorted by their starts. Some path of right arcs leads from 0 to the last end."""
    weight: float = 1.0


def fit(
    lattices: Sequence[Lattice],
    start: Mapping[str, float],
    penalty: float = 1.0,
    negative: Collection[str] = (),
    steps: int = 40,
    fixed: Collection[str] = (),
) -> dict[str, float]:
    """The weights that make right paths likeliest, drawn towards `start` by an L2 penalty.

    Those named in `negative` stay at or below 0, and those in `fixed` as they are.
    """
    columns = {name: at for at, name in enumerate(start)}
    arcs = [arc for lattice in lattices for arc in lattice.arcs]
    cells = [
        (row, columns[name], value)
        for row, arc in enumerate(arcs)
        for name, value in arc.features.items()
    ]
    rows, places, values = zip(*cells, strict=True)
    features = sparse.csr_array((values, (rows, places)), shape=(len(arcs), len(columns)))
    sizes = [len(lattice.arcs) for lattice in lattices]
    bounds = list(pairwise([0, *accumulate(sizes)]))
    starts, ends = [arc.start for arc in arcs], [arc.end for arc in arcs]
    ban = np.array([0 if arc.is_right else _FORBIDDEN for arc in arcs])
    counts = np.repeat([lattice.weight for lattice in lattices], sizes)
    prior = np.array(list(start.values()))
    # Features of unlike sizes would slow the optimiser down.
    scale = np.sqrt(features.power(2).T @ counts / 100 + penalty)

    def expected(scores: np.ndarray) -> tuple[np.ndarray, float]:
        """Each arc's probability, and the sum of the lattices' log10 partition functions."""
        scored = list(zip(starts, ends, scores.tolist(), strict=True))
        found = np.concatenate([posteriors(scored[a:b], max(ends[a:b])) for a, b in bounds])
        return found, _log_partition(found, scores)

    nodes = np.unique(
        np.repeat(np.arange(len(lattices)), sizes) * (max(ends) + 1) + starts, return_inverse=True
    )[1]

    def _log_partition(probabilities: np.ndarray, scores: np.ndarray) -> float:
        # It is the expected score plus the entropy of the choice at each node.
        used = probabilities > 1e-12
        shares = probabilities[used] / np.bincount(nodes, probabilities)[nodes][used]
        return float((counts * probabilities)[used] @ (scores[used] - np.log10(shares)))

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled / scale
        scores, away = features @ weights, weights - prior
        (free, total), (right, of_right) = expected(scores), expected(scores + ban)
        gradient = features.T @ (counts * (free - right)) + penalty * away
        return total - of_right + penalty * away @ away / 2, gradient / scale

    limits = [
        (first, first) if name in fixed else (None, 0 if name in negative else None)
        for name, first in zip(columns, prior * scale, strict=True)
    ]
    found = optimize.minimize(
        loss, prior * scale, jac=True, method="L-BFGS-B", bounds=limits, options={"maxiter": steps}
    )
    return dict(zip(columns, (found.x / scale).round(2).tolist(), strict=True))
