"""What each step from a meant word to a written one costs, in powers of ten."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

SHIPPED = Path(__file__).parents[1] / "data" / "costs.json"

Cost = Annotated[float, Field(ge=0, le=20)]
Piece = Annotated[str, StringConstraints(min_length=1, max_length=3)]
Rewrites = dict[Piece, dict[Piece, Cost]]
"""By what is written, then what is meant."""

DISGUISE = 3.0
"""Paid once by any reading that differs from what is written."""


class Typos(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    swapped: Cost = 0.7
    doubled: Cost = 0.7
    undoubled: Cost = 0.7
    dropped_vowel: Cost = 0.8
    dropped: Cost = 1.1
    added: Cost = 2.0
    changed_vowel: Cost = 1.7
    changed: Cost = 2.2


class Costs(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    typos: Typos = Typos()
    rewrites: dict[str, Rewrites] = {}
    """By language code."""


@cache
def shipped_costs() -> Costs:
    """Learnt by tools/learn_costs.py."""
    return Costs.model_validate(json.loads(SHIPPED.read_bytes()))


def cheapest(*tables: Mapping[str, Mapping[str, float]]) -> Rewrites:
    merged: Rewrites = {}
    for table in tables:
        for written, meanings in table.items():
            known = merged.setdefault(written, {})
            known |= {meant: min(cost, known.get(meant, cost)) for meant, cost in meanings.items()}
    return merged
