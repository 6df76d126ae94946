"""A function or a service may change under its name. Its scores on the clean rows show that."""

import math
from collections.abc import Sequence
from pathlib import Path

from inure import processes
from inure.errors import InputError
from inure.folders import read_json, write_json

CLEAN_SCORES, _FORMAT = "clean_scores.json", 1


def check_same_scores(folder: Path, scores: Sequence[float | None]) -> None:
    """Against those that the run began with. None stands for a row on which the model failed."""
    path = folder / CLEAN_SCORES
    stored = read_json(path, _FORMAT)["scores"] if path.exists() else scores
    pairs = list(zip(stored, scores, strict=True))
    # Wide enough for another machine's sums, or for a GPU's.
    known = ((old, new) for old, new in pairs if old is not None and new is not None)
    if not all(math.isclose(old, new, rel_tol=5e-3, abs_tol=1e-4) for old, new in known):
        raise InputError(
            f"Cannot resume {folder}: its model differed, and scored the clean rows otherwise. "
            "Repeat the first command, or give --out a new folder."
        )
    processes.gathered(None)
    write_json(
        path, {"format": _FORMAT, "scores": [new if old is None else old for old, new in pairs]}
    )
