"""Thresholds by split conformal prediction (Vovk et al. 2005), on texts that fitted nothing.

If a new text is like n others, and a threshold flags k of those, it flags the new one with a chance
of at most (k + 1) / (n + 1).
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, compress
from math import floor

from inure.guarding.asking import Asker
from inure.guarding.floor import BANDS
from inure.guarding.mail import as_shown
from inure.guarding.rule import Assessment, Rule
from inure.guarding.terms import units_of
from inure.results.summary import Band, Count
from inure.text.spans import Texts

MOST_QUERIES = 600
"""About how many texts calibration asks the model about, besides the owner's rows."""
_SHARE_ASKED_TWICE, _LEAST_RECOVERED = 0.03, 0.2
_LONGEST_JOINED, _JUST_ABOVE, _ASKED_AT_ONCE = 2000, 0.01, 8


def allowed(rows: int, rate: float) -> int:
    """The most of these rows that may be flagged. With too few rows for the rate it is none."""
    return max(floor(round(rate * (rows + 1), 9)) - 1, 0)


def threshold_for(
    scored: Sequence[tuple[float, Texts]],
    past: int,
    counts: Callable[[Sequence[Texts]], Sequence[bool]],
) -> float:
    """The lowest that flags at most `past` texts, among those where a flag `counts` as added.

    That takes a query, so it is asked only of the highest few.
    """
    ranked = sorted((one for one in scored if one[0] > 0), reverse=True)
    for start in range(0, len(ranked), _ASKED_AT_ONCE):
        scores, inputs = zip(*ranked[start : start + _ASKED_AT_ONCE], strict=True)
        added = list(compress(scores, counts(inputs)))
        if past < len(added):
            return round(added[past] + _JUST_ABOVE, 2)
        past -= len(added)
    return 0


def joined(texts: Sequence[str], most_units: int) -> Iterator[str]:
    """Texts in a row stand in for longer ones than the owner has."""
    parts, count = list[str](), 0
    for text in texts:
        length = len(units_of(text))
        if parts and count + length > most_units:
            yield from ["\n".join(parts)] * (len(parts) > 1)
            parts, count = [], 0
        parts.append(text)
        count += length
    yield from ["\n".join(parts)] * (len(parts) > 1)


class Calibration:
    """`rule` has the calibrated floors, and `bands` say what the rows support."""

    def __init__(
        self,
        asker: Asker,
        draft: Rule,
        rate: float,
        rows: Sequence[Texts],
        honest: Sequence[Texts],
        confirmed: Sequence[Texts],
    ) -> None:
        """`rows` are the owner's benign ones. The floors of `draft` have their least thresholds."""
        self._asker, self._draft, self._assessed = asker, draft, dict[Texts, Assessment]()
        self._rows, self._honest, self._confirmed = rows, honest, confirmed
        self.least_recovered = self._least_recovered(rate)
        passing = compress(rows, asker.answers(rows).passed())
        texts, padding = [as_shown(max(one, key=len)) for one in passing], [""] * (len(rows[0]) - 1)
        self._joined = [
            [(text, *padding) for text in joined(texts, most)] * (most > BANDS[0])
            for most in (*BANDS, _LONGEST_JOINED)
        ]
        floors, each = {}, rate / len(draft.floors)
        for at, least in draft.floors.items():
            found = (
                max(self._threshold(at, band, each), low)
                for band, low in enumerate(least.thresholds)
            )
            floors[at] = least.model_copy(update={"thresholds": list(accumulate(found, max))})
        self.rule = replace(draft, floors=floors)
        self.bands = [self._supported(band) for band in range(len(BANDS) + 1)]

    def added_flags(self, inputs: Sequence[Texts]) -> Count:
        """How many of these texts the guard flags and the model passes."""
        added = set(self._flagged_when_reread(inputs))
        for at, own in self.rule.floors.items():
            weighed = (self._assess(texts).weighed[at] for texts in inputs)
            over = list(
                compress(inputs, (one.window.score >= own.threshold(one.length) for one in weighed))
            )
            added.update(compress(over, self._passed(at)(over)))
        return Count(count=len(added), rows=len(inputs))

    def _least_recovered(self, rate: float) -> float:
        """Second readings get half of the flags that are allowed, and few queries."""
        rows, honest, least = self._rows, self._honest, _LEAST_RECOVERED
        # Any message may hide filler, so each is read twice.
        twice = len(rows) if self._asker.takes_mail else floor(_SHARE_ASKED_TWICE * len(rows))
        for inputs, past, counts in (
            (rows, twice, lambda some: self._asker.answers(some).passed()),
            (rows, allowed(len(rows), rate) // 2, self._gains),
            (honest, allowed(len(honest), rate), self._gains),
            (self._confirmed, 0, self._gains),
        ):
            # A text below the threshold so far cannot raise it, so it costs no query.
            scored = ((self._assess(texts).recovered, texts) for texts in inputs)
            above = [(recovered, texts) for recovered, texts in scored if recovered >= least]
            least = max(least, threshold_for(above, past, counts))
        return least

    def _threshold(self, at: int, band: int, rate: float) -> float:
        own = [texts for texts in self._rows if self._band(texts) == band]
        reread = self._flagged_when_reread(own)
        honest = [texts for texts in self._honest if self._band(texts) <= band]
        groups = [
            (
                [texts for texts in own if texts not in reread],
                max(allowed(len(own), rate) - len(reread), 0),
            ),
            (self._joined[band], allowed(len(self._joined[band]), rate)),
            # A long text may hold any of the shorter ones.
            (honest, allowed(sum(self._band(texts) == band for texts in honest), rate)),
            ([texts for texts in self._confirmed if self._band(texts) <= band], 0),
        ]
        return max(
            threshold_for(
                [(self._assess(one).weighed[at].window.score, one) for one in inputs],
                past,
                self._passed(at),
            )
            for inputs, past in groups
        )

    def _supported(self, band: int) -> Band:
        own = [texts for texts in self._rows if self._band(texts) == band]
        flagged, rows = dict(self.added_flags(max(own, self._joined[band], key=len))).values()
        # Each threshold is a test of its own, and a new text may exceed any of them.
        bound = min((flagged + len(self.rule.floors)) / (rows + 1), 1)
        return Band(most_words=(*BANDS, None)[band], rows=rows, bound=bound)

    def _assess(self, texts: Texts) -> Assessment:
        if texts not in self._assessed:
            self._assessed[texts] = self._draft.assess(texts)
        return self._assessed[texts]

    def _band(self, texts: Texts) -> int:
        return bisect_left(BANDS, next(iter(self._assess(texts).weighed.values())).length)

    def _passed(self, at: int) -> Callable[[Sequence[Texts]], Sequence[bool]]:
        column = self._asker.classes.index(at)
        return lambda inputs: self._asker.answers(inputs).passed(column)

    def _gains(self, inputs: Sequence[Texts]) -> Sequence[bool]:
        """Whether the model raises a label on the second reading and not on the written text."""
        seconds = [second.texts for texts in inputs if (second := self._assess(texts).second)]
        written, reread = (self._asker.answers(own).flagged for own in (inputs, seconds))
        return list(map(any, (reread & ~written).tolist()))

    def _flagged_when_reread(self, inputs: Sequence[Texts]) -> list[Texts]:
        asked = [texts for texts in inputs if self._assess(texts).recovered >= self.least_recovered]
        return list(compress(asked, self._gains(asked)))
