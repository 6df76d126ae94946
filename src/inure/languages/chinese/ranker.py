"""Weighs the clues about a cell's rivals: a network with one small hidden layer."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from inure.languages.chinese.evidence import Table
from inure.numerics import softmax

WEIGHTS_FILE = Path(__file__).parent / "data" / "ranker.json"


class Ranker(NamedTuple):
    direct: Table
    """A weight for each clue."""
    hidden: Table
    """A row for each clue and a column for each hidden unit."""
    bias: Table
    output: Table
    suspicion: float = 0.0
    """Added to every rival's score."""

    def scores(self, table: Table) -> Table:
        """Each rival's log-odds against the cell's own reading."""
        scores = table @ self.direct + np.tanh(table @ self.hidden + self.bias) @ self.output
        return scores + self.suspicion

    def beliefs(self, table: Table) -> Table:
        """The probability of the cell's own reading, then of each rival."""
        return softmax(np.append(0, self.scores(table)))


@cache
def shipped_rankers() -> tuple[Ranker, Ranker]:
    """For the first look and for the second."""
    first, second = (
        Ranker(**{name: np.array(weights) for name, weights in stored.items()}, suspicion=0.0)
        for stored in json.loads(WEIGHTS_FILE.read_bytes())
    )
    return first, second
