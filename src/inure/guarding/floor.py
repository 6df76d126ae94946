"""A floor under the model: a score that no added text can lower."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from inure.guarding.terms import Unit
from inure.settings import Settings

BANDS = (32, 128, 512)
"""The most units in each band of length. A last band holds all longer texts."""

Score = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Threshold = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Thresholds = Annotated[list[Threshold], Field(min_length=len(BANDS) + 1, max_length=len(BANDS) + 1)]


class Window(NamedTuple):
    score: float
    first: int
    last: int
    """Its units, without the last."""


class Floor(Settings):
    """A text scores the greatest sum of weights in any window, where each term counts once."""

    weights: dict[str, Score]
    width: int = Field(ge=2)
    """Of a window, in units."""
    thresholds: Thresholds
    """For each band. A longer honest text has more windows, so one of them scores higher."""
    reread_thresholds: Thresholds
    """For a text as the reader has it, whose rare mistakes must not raise the others."""


def band_of(units: int) -> int:
    return bisect_left(BANDS, units)


def best_window(
    units: Sequence[Unit], weights: Mapping[str, float], width: int, shares: Sequence[float] = ()
) -> Window:
    """`shares` say how sure the reader is of each unit, which scales its weights."""
    # A term counts for a range of starts, so a running sum of changes gives each window's score.
    changes: list[tuple[int, float]] = []
    latest: dict[str, int] = {}
    before = ""
    for at, (key, terms) in enumerate(units):
        for term in (*terms, pair := f"{before} {key}"):
            if term in weights:
                first = at - (term is pair)
                weight = weights[term] * min(shares[first : at + 1], default=1)
                start = max(at - width, latest.get(term, -1)) + 1
                if start <= first:
                    changes += (start, weight), (first + 1, -weight)
                    latest[term] = first
        before = key
    score = best = 0.0
    start = 0
    for at, change in sorted(changes):
        score += change
        if score > best:
            best, start = score, at
    return Window(round(best, 6), start, min(start + width, len(units)))
