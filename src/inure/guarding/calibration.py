"""Holding the whole guard to a false-positive rate, in short texts and in long ones."""

import math
from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np

from inure.guarding.asking import Asker, Evidence
from inure.runtime.guard.windows import KINDS, Windowing, count_words
from inure.runtime.stages import Reading, Stage, readings_of
from inure.spans import Texts

LONGEST_CALIBRATED = 700
_JOINED_WORDS, _LEAST_JOINED, _MOST_JOINED = 8000, 40, 120
_JUST_PAST, _FEW = 1e-3, 4
_LEAST_CATCHES, _SHARE_GIVEN_UP = 30, 0.04


class Scored(NamedTuple):
    """One benign text's readings."""

    readings: Sequence[Reading]
    evidence: Evidence
    """After their prices."""
    words: int


class Limits(NamedTuple):
    """Of one guarded class."""

    bar: float
    """The evidence at which the bare model flags a text."""
    rate: float
    """The bare model's, on all benign rows."""
    room: float
    """The largest shift that its catches can bear."""


class Lowering(NamedTuple):
    shift: float
    surcharge: float = 0.0
    """On all readings but the written one."""


def scored(
    asker: Asker, stages: Sequence[Stage], inputs: Sequence[Texts], is_exact: bool
) -> list[Scored]:
    read = readings_of(stages, inputs)
    ask = asker.exact if is_exact else asker.rough
    rows = iter(ask([one.texts for own in read for one in own], "Calibrating"))
    return [
        Scored(
            own,
            np.array(list(islice(rows, len(own)))) - np.array([[one.price] for one in own]),
            max(map(count_words, texts)),
        )
        for texts, own in zip(inputs, read, strict=True)
    ]


def shift_for(bare: Evidence, guarded: Evidence, allowed: int) -> float:
    """What brings the guard's evidence down to the bare model's, where the threshold lies.

    The two are compared rank by rank around that of the last false positive, since one rank alone
    would make the threshold as unsteady as a single row.
    """
    ranks = slice(allowed // 2, max(2 * allowed - allowed // 2, 4))
    gaps = np.sort(guarded)[::-1][ranks] - np.sort(bare)[::-1][ranks]
    return float(np.median(gaps))


def limits_of(bar: float, benign: Evidence, positive: Evidence) -> Limits:
    margins = positive[positive >= bar] - bar
    room = float(np.median(margins)) / 2 if len(margins) else math.inf
    return Limits(bar, float(np.mean(benign >= bar)), room)


def lowered(bare: Evidence, written: Evidence, guarded: Evidence, limits: Limits) -> Lowering:
    """What holds a guard to the bare model's rate.

    Where a model is equally sure of every catch, a shift that hid the guard's mistakes would hide
    the catches too. The rest then falls on the readings that the guard adds.
    """
    bar, rate, room = limits
    allowed = int((bare >= bar).sum())
    ample = np.maximum(np.sort(guarded)[::-1] - bar + _JUST_PAST, 0)
    shift = min(shift_for(bare, guarded, allowed), float(ample[allowed // 2]))
    # With few false positives, the ranks compared lie far below the threshold, and give too much.
    # Counting flags gives too little, since windows were priced on these same rows.
    counted = float(ample[min(int(rate * len(bare)), _FEW, len(ample) - 1)])
    shift = (shift + min(counted, shift)) / 2
    if shift <= room:
        return Lowering(shift)
    is_flagged = written - room >= bar
    excesses = np.append(np.sort(guarded[~is_flagged])[::-1] - room - bar + _JUST_PAST, 0)
    spare = min(max(allowed - int(is_flagged.sum()), 0), len(excesses) - 1)
    return Lowering(room, max(float(excesses[spare]), 0))


def joined_texts(rows: Sequence[Texts], words: int, rng: Random) -> list[Texts]:
    """Long honest texts, for data that has none: benign rows one after the other."""
    joined = []
    for _ in range(min(max(_JOINED_WORDS // words, _LEAST_JOINED), _MOST_JOINED)):
        parts, count = [], 0
        for texts in rng.sample(rows, min(len(rows), words)):
            parts.append(texts[0])
            if (count := count + count_words(texts[0])) >= words:
                break
        joined.append((rng.choice(" \n").join(parts), *rows[0][1:]))
    return joined


def excess(one: Scored, bars: Evidence, kind: str) -> float:
    """By how much its worst window of that kind passes a threshold."""
    own = [at for at, reading in enumerate(one.readings) if reading.kind == kind]
    return float(np.nan_to_num(one.evidence[own] - bars, nan=-np.inf).max()) if own else -math.inf


def window_prices(texts: Sequence[Scored], bars: Evidence, share: float) -> dict[str, float]:
    """The lowest prices at which windows flag that share of the texts that pass as a whole.

    Each kind of window gets an equal part of it.
    """
    passing = [
        one
        for one in texts
        if all(excess(one, bars, kind) < 0 for kind in ("written", "restored", "guessed"))
    ]
    table = np.array([[excess(one, bars, kind) for kind in KINDS] for one in passing]).reshape(
        -1, len(KINDS)
    )
    ranked, prices = np.sort(table, axis=0)[::-1], np.zeros(len(KINDS))
    allowed = share * len(table)
    for rank, row in enumerate(ranked):
        tried = np.maximum(row + _JUST_PAST, 0)
        if rank and (table >= tried).any(axis=1).sum() > allowed:
            break
        prices = tried
    return dict(zip(KINDS, prices.tolist(), strict=True))


def least_heat(positive: Sequence[Scored], bars: Evidence, windowing: Windowing) -> float:
    """The heat that nearly all of those windows have which catch a text alone."""
    heats = [
        max(map(windowing.heat_of, reading.texts))
        for one in positive
        for reading, evidence in zip(one.readings, one.evidence, strict=True)
        if reading.window and (evidence >= bars).any()
    ]
    return float(np.quantile(heats, _SHARE_GIVEN_UP)) if len(heats) >= _LEAST_CATCHES else 0.0
