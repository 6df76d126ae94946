"""What each kind of window costs, so that honest texts of any length are seldom flagged by one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from inure.guarding.asking import Asker, Evidence
from inure.guarding.calibration import JUST_PAST, Scored, scored
from inure.guarding.windows import KINDS, Windowing, WindowPlan, count_words
from inure.runtime.stages import Stage
from inure.text.spans import Texts

_LONGEST_CALIBRATED = 700
_JOINED_WORDS, _LEAST_JOINED, _MOST_JOINED = 8000, 40, 120
_LEAST_RATE, _SHARE_OF_THE_RATE = 0.01, 0.25
_TAIL, _FEWEST_ALLOWED = 6, 0.1
_LEAST_CATCHES, _SHARE_GIVEN_UP = 30, 0.04


@dataclass(frozen=True)
class Pricing:
    asker: Asker
    earlier: Sequence[Stage]
    windowing: Windowing
    """With no prices yet."""
    bars: Evidence
    """For each guarded class, the evidence at which a reading flags a text."""

    def plan(
        self, passing: Sequence[Texts], rate: float, long_text_rate: float, rng: Random
    ) -> WindowPlan:
        """By benign rows that pass alone: as they are, and joined into longer texts."""
        usual = max(round(np.quantile([max(map(count_words, one)) for one in passing], 0.75)), 8)
        stages = [*self.earlier, self.windowing]
        real = scored(self.asker, stages, passing, is_exact=True)
        table = self._table([one for one in real if one.words < 2 * usual])
        share = _SHARE_OF_THE_RATE * rate
        found = [lowest_prices(table, share) + safety_margins(table, share)]
        lengths = [usual, 2 * usual, max(_LONGEST_CALIBRATED, 4 * usual)]
        for length in lengths[1:]:
            # As many as if the added rows had been sent one by one, up to a limit.
            share = 1 - (1 - max(rate, _LEAST_RATE)) ** (length / usual - 1)
            joined = scored(self.asker, stages, joined_texts(passing, length, rng), is_exact=False)
            table, share = self._table(joined), min(share, long_text_rate)
            found.append(using_up(lowest_prices(table, share), table, share))
        prices = dict(zip(KINDS, np.maximum.accumulate(found).T.tolist(), strict=True))
        return self.windowing.plan.model_copy(update={"prices": prices, "lengths": lengths})

    def with_least_heat(self, plan: WindowPlan, positive: Sequence[Texts]) -> WindowPlan:
        windowing = Windowing(plan, self.windowing.heat)
        caught = scored(self.asker, [*self.earlier, windowing], positive, is_exact=False)
        return plan.model_copy(update={"least_heat": least_heat(caught, self.bars, windowing)})

    def _table(self, texts: Sequence[Scored]) -> Evidence:
        """Of those that pass as a whole."""
        passing = (one for one in texts if (one.excesses(self.bars)[~one.are_windows()] < 0).all())
        return np.reshape(list(map(self._clearing_prices, passing)), (-1, len(KINDS)))

    def _clearing_prices(self, one: Scored) -> list[float]:
        """For each kind of window, the price past which none of its own flags the text."""
        prices = dict.fromkeys(KINDS, -math.inf)
        for reading, excess in zip(one.readings, one.excesses(self.bars), strict=True):
            if reading.window and excess >= 0:
                price = excess + self.windowing.rebate(reading.texts)
                prices[reading.kind] = max(prices[reading.kind], price)
        return list(prices.values())


def lowest_prices(clearing: Evidence, share: float) -> Evidence:
    """For each column, such that all together flag that share of the rows, each an equal part."""
    prices = np.zeros(clearing.shape[1])
    for rank, row in enumerate(np.sort(clearing, axis=0)[::-1]):
        tried = np.maximum(row + JUST_PAST, 0)
        if rank and (clearing >= tried).any(axis=1).sum() > share * len(clearing):
            break
        prices = tried
    return prices


def using_up(prices: Evidence, clearing: Evidence, share: float) -> Evidence:
    """The share may last for one more row in some columns. Those that gain most go first."""
    below = np.where(clearing + JUST_PAST < prices, clearing + JUST_PAST, 0).max(axis=0, initial=0)
    for column in np.argsort(below - prices, kind="stable"):
        tried = np.where(np.arange(len(prices)) == column, below, prices)
        if (clearing >= tried).any(axis=1).sum() <= share * len(clearing):
            prices = tried
    return prices


def safety_margins(clearing: Evidence, share: float) -> Evidence:
    """What to add where the rows are too few to show so small a share, by an exponential tail.

    A new text is as likely as any row to be a column's highest, and so to be flagged.
    """
    top = np.maximum(np.sort(clearing, axis=0)[::-1][: _TAIL + 1], 0)
    if not top.any():
        return np.zeros(clearing.shape[1])
    highest, excesses = (clearing >= top[0]).any(axis=1).sum(), top - top[-1]
    spreads = excesses.sum(axis=0) / np.maximum((excesses > 0).sum(axis=0), 1)
    return spreads * math.log(max(highest / max(share * len(clearing), _FEWEST_ALLOWED), 1))


def least_heat(positive: Sequence[Scored], bars: Evidence, windowing: Windowing) -> float:
    """The heat that nearly all of those windows have which catch a text alone."""
    heats = [
        max(map(windowing.heat_of, reading.texts))
        for one in positive
        for reading, excess in zip(one.readings, one.excesses(bars), strict=True)
        if reading.window and excess >= 0
    ]
    return float(np.quantile(heats, _SHARE_GIVEN_UP)) if len(heats) >= _LEAST_CATCHES else 0.0


def cheaper(plan: WindowPlan, by: float) -> WindowPlan:
    """In texts longer than usual."""
    prices = {
        kind: [usual, *(max(one - by, 0) for one in longer)]
        for kind, (usual, *longer) in plan.prices.items()
    }
    return plan.model_copy(update={"prices": prices})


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
