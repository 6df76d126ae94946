"""The reader's weights, by the name of their feature. `tools/fit_reader.py` fits them.

A score is a log10 probability: the sum of some features, each times its weight.
"""

import json
from collections.abc import Mapping
from pathlib import Path

FILE = Path(__file__).parent / "data" / "weights.json"
_STORED = json.loads(FILE.read_bytes())

VERSION: int = _STORED["version"]
"""A guard stores the version that it was calibrated with."""
WEIGHTS: dict[str, float] = {
    name: weight for group in _STORED["weights"].values() for name, weight in group.items()
}

Features = Mapping[str, float]


def score_of(features: Features) -> float:
    score = 0.0
    for name, value in features.items():
        score += WEIGHTS[name] * value
    return score
