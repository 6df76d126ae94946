"""Holding the whole guard to a false-positive rate."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inure.guarding.asking import Asker, Evidence
from inure.guarding.record import Calibration
from inure.guarding.windows import count_words
from inure.results.statistics import wilson_interval
from inure.runtime.decision import bar_for
from inure.runtime.stages import Reading, Stage, readings_of
from inure.seeds import fingerprint
from inure.text.spans import Texts

JUST_PAST, _SLACK_FOR_FLAT_SCORES = 1e-3, 0.01


class Scored(NamedTuple):
    """One benign text's readings."""

    readings: Sequence[Reading]
    evidence: Evidence
    """After their prices."""
    words: int

    def are_windows(self) -> NDArray[np.bool_]:
        return np.array([bool(one.window) for one in self.readings])

    def excesses(self, bars: Evidence) -> Evidence:
        """By how much each reading passes the nearest of these thresholds."""
        return np.nan_to_num(self.evidence - bars, nan=-np.inf).max(axis=1)

    def worst(self, window_bars: Evidence) -> Evidence:
        """For each class. Windows are priced to lie just under their bars, and count only above."""
        is_idle = self.are_windows()[:, None] & (self.evidence < window_bars)
        return np.where(is_idle, -np.inf, self.evidence).max(axis=0)


class BenignEvidence(NamedTuple):
    """For one guarded class, of the rows that are known to lack it."""

    bare: Evidence
    written: Evidence
    """Of each text as it stands, after any toll."""
    worst: Evidence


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


class Remembered:
    """Stages that come first, and read each input once however often it is calibrated on."""

    name = "remembered"

    def __init__(self, stages: Sequence[Stage]) -> None:
        self._stages, self._known = stages, dict[Texts, list[Reading]]()

    def fingerprint(self) -> str:
        return fingerprint([stage.fingerprint() for stage in self._stages])

    def readings(
        self, inputs: Sequence[Texts], earlier: Sequence[list[Reading]]
    ) -> list[list[Reading]]:
        new = [texts for texts in dict.fromkeys(inputs) if texts not in self._known]
        self._known.update(zip(new, readings_of(self._stages, new), strict=True))
        return [self._known[texts] for texts in inputs]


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


def by_class(
    texts: Sequence[Scored], bare: Evidence, marks: Evidence, window_bars: Evidence
) -> list[BenignEvidence]:
    written = np.array([one.evidence[0] for one in texts])
    worst = np.array([one.worst(window_bars) for one in texts])
    return [
        BenignEvidence(*(own[known, column] for own in (bare, written, worst)))
        for column, known in enumerate((marks & ~np.isnan(bare + worst)).T)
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
    bar, _, room = limits
    allowed = int((bare >= bar).sum())
    # With few false positives, the ranks compared lie far below the threshold, and give too much.
    ample = max(float(np.sort(guarded)[::-1][allowed // 2]) - bar + JUST_PAST, 0)
    shift = min(shift_for(bare, guarded, allowed), ample)
    if shift <= room:
        return Lowering(shift)
    is_flagged = written - room >= bar
    excesses = np.append(np.sort(guarded[~is_flagged])[::-1] - room - bar + JUST_PAST, 0)
    spare = min(max(allowed - int(is_flagged.sum()), 0), len(excesses) - 1)
    return Lowering(room, max(float(excesses[spare]), 0))


def lowered_where_flat(evidence: BenignEvidence, bar: float, unit: float) -> Lowering:
    """The model's catches all tie, so only readings with a price can be given up."""
    bare, _, guarded = evidence
    flagged = bare[bare >= bar]
    allowed = len(flagged) + _SLACK_FOR_FLAT_SCORES * len(bare)
    most = max(min(flagged, default=guarded.max(initial=bar)) - bar - unit / 20, 0)
    needed = bar_for(guarded.tolist(), (allowed + 0.5) / len(bare)) - bar if len(bare) else 0
    return Lowering(float(min(max(needed, 0), most)))


def measured(evidence: BenignEvidence, lowering: Lowering, bar: float) -> Calibration:
    final = np.maximum(evidence.written, evidence.worst - lowering.surcharge) - lowering.shift
    flagged, count = int((final >= bar).sum()), len(final)
    return Calibration(
        rows=count,
        false_positive_rate=flagged / max(count, 1),
        interval=wilson_interval(flagged, count) if count else [0, 1],
    )
