"""Thresholds by split conformal prediction (Vovk et al. 2005), on texts that fitted nothing.

If a new text is like n others, and a threshold flags k of those, it flags the new one with a chance
of at most (k + 1) / (n + 1).
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, compress
from operator import not_, or_
from typing import NamedTuple

import numpy as np

from inure.guarding.asking import Asker
from inure.guarding.floor import BANDS
from inure.guarding.mail import as_shown
from inure.guarding.rule import Assessment, Rule, Second
from inure.guarding.terms import units_of
from inure.results.summary import Band
from inure.runtime.decision import rows_needed
from inure.text.spans import Texts

MOST_QUERIES = 1000
"""About how many texts calibration asks the model about, besides the owner's rows."""
BOLDEST = 0.1
_PROBABILITIES = (BOLDEST, 0.25, 0.4, 0.6, 0.8, 0.95)
_SLACKS = (2, 1.5, 1, 0.75, 0.5, 0.25, 0)
_SHARE_ASKED_TWICE, _LEAST_RECOVERED = 0.035, 0.35
_GROWTH = (1, 1.2, 1.4, 1.6)
"""A longer text gives the reader more chances to err than a few such texts can show."""
_MARGIN = 1.15
"""Rows that are too few to show the rate have not shown how high a benign text may score."""
_LONGEST_JOINED, _JUST_ABOVE, _ASKED_AT_ONCE = 2000, 0.01, 8

Counts = Callable[[Sequence[Texts]], Sequence[bool]]


def allowed(rows: int, rate: float) -> int:
    """The most of these rows that may be flagged. With too few rows for the rate it is none."""
    return max(math.floor(round(rate * (rows + 1), 9)) - 1, 0)


def threshold_for(
    scores: Sequence[float], inputs: Sequence[Texts], past: int, counts: Counts
) -> float:
    """The lowest that flags at most `past` texts, among those where a flag `counts` as added.

    That takes a query, so it is asked only of the highest few.
    """
    ranked = sorted(filter(lambda pair: pair[0] > 0, zip(scores, inputs, strict=True)))[::-1]
    for start in range(0, len(ranked), _ASKED_AT_ONCE):
        highest, asked = zip(*ranked[start : start + _ASKED_AT_ONCE], strict=True)
        added = list(compress(highest, counts(asked)))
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


class Benign(NamedTuple):
    rows: Sequence[Texts]
    """The owner's."""
    honest: Sequence[Texts]
    """The package's."""
    confirmed: Sequence[Texts]
    """False positives that the owner has confirmed, none of which may be flagged again."""


class Group(NamedTuple):
    inputs: Sequence[Texts]
    allowed: int
    """How many of them may get a flag that the model does not give."""
    margin: float = 1
    """The factor by which a floor's threshold must clear the others."""


def _without(group: Group, is_flagged: Counts) -> Group:
    """What is left of a group once a rule has flagged some of it."""
    others = list(compress(group.inputs, map(not_, is_flagged(group.inputs))))
    return Group(others, max(group.allowed - (len(group.inputs) - len(others)), 0), group.margin)


class Calibration:
    """Three rules share the flags that the rate allows.

    The second reading chooses first, once the floor has had a quarter. The floor takes what is
    left, on the written text and then on the reading.
    """

    def __init__(self, asker: Asker, draft: Rule, rate: float, benign: Benign) -> None:
        """The floors of `draft` have their least thresholds."""
        self._asker, self._rate, self._assessed = asker, rate, dict[Texts, Assessment]()
        self.rule = draft
        passing = compress(benign.rows, asker.answers(benign.rows).passed())
        shown = [as_shown(max(texts, key=len)) for texts in passing]
        bands = [self._groups(benign, shown, band) for band in range(len(BANDS) + 1)]
        floors = draft.floors.items()
        first = {
            at: self._thresholds(at, bands, floor.thresholds, share=0.25) for at, floor in floors
        }
        self._set("thresholds", first)
        self.is_reader_limited = not self._set_second_reading(benign)
        """Whether it is so often wrong that only what recovers most is read again."""

        left = [[_without(group, self._gains) for group in groups] for groups in bands]
        written = {
            at: list(map(min, first[at], self._thresholds(at, left, floor.thresholds)))
            for at, floor in floors
        }
        self._set("thresholds", written)
        left = [[_without(group, self._over_the_floor) for group in groups] for groups in left]
        reread = {
            at: self._thresholds(at, left, np.multiply(least, _GROWTH).tolist(), is_reread=True)
            for at, least in written.items()
        }
        self._set("reread_thresholds", reread)

        self.bands = []
        for most, (own, longer, *_) in zip((*BANDS, None), bands, strict=True):
            inputs, past, _ = max(own, longer, key=lambda group: len(group.inputs))
            bound = (max(self.added(inputs), past) + 1) / (len(inputs) + 1)
            self.bands.append(Band(most_words=most, rows=len(inputs), bound=bound))

    def added(self, inputs: Sequence[Texts]) -> int:
        """How many of them the guard flags and the model does not."""
        return sum(map(or_, self._gains(inputs), self._over_the_floor(inputs, rereads=True)))

    def _over_the_floor(self, inputs: Sequence[Texts], rereads: bool = False) -> Sequence[bool]:
        """Whether a floor raises a label that the model does not."""
        assessed = [self._assess(texts) for texts in inputs]
        if not rereads:
            assessed = [assessment._replace(reread={}) for assessment in assessed]
        added: set[Texts] = set()
        for at in self.rule.floors:
            is_over = (self.rule.highest(assessment, at)[0] >= 1 for assessment in assessed)
            over = list(compress(inputs, is_over))
            added.update(compress(over, self._passed(at)(over)))
        return [texts in added for texts in inputs]

    def _groups(self, benign: Benign, passing: Sequence[str], band: int) -> list[Group]:
        own = [texts for texts in benign.rows if self._band(texts) == band]
        padding, most = [""] * (len(benign.rows[0]) - 1), (*BANDS, _LONGEST_JOINED)[band]
        longer = [(text, *padding) for text in joined(passing if band else (), most)]
        # A long text may hold any of the shorter ones.
        honest = [texts for texts in benign.honest if self._band(texts) <= band]
        as_long = sum(self._band(texts) == band for texts in honest)
        return [
            self._group(own)._replace(margin=_MARGIN if len(own) < rows_needed(self._rate) else 1),
            self._group(longer),
            Group(honest, allowed(as_long, self._rate)),
            Group(benign.confirmed, 0),
        ]

    def _group(self, inputs: Sequence[Texts]) -> Group:
        return Group(inputs, allowed(len(inputs), self._rate))

    def _thresholds(
        self,
        at: int,
        bands: Sequence[Sequence[Group]],
        least: Sequence[float],
        share: float = 1,
        is_reread: bool = False,
    ) -> list[float]:
        """One floor's, for its equal part of that share of each group's flags."""

        def needed(group: Group) -> float:
            assessed = map(self._assess, group.inputs)
            weighed = (
                (assessment.reread if is_reread else assessment.written).get(at)
                for assessment in assessed
            )
            scores = [heaviest.window.score if heaviest else 0 for heaviest in weighed]
            past = math.floor(group.allowed * share / len(self.rule.floors))
            return round(
                group.margin * threshold_for(scores, group.inputs, past, self._passed(at)), 2
            )

        pairs = zip(least, bands, strict=True)
        found = (max(round(lowest, 2), *map(needed, groups)) for lowest, groups in pairs)
        return list(accumulate(found, max))

    def _set(self, name: str, thresholds: Mapping[int, list[float]]) -> None:
        floors = self.rule.floors.items()
        new = {at: floor.model_copy(update={name: thresholds[at]}) for at, floor in floors}
        self.rule = replace(self.rule, floors=new)

    def _set_second_reading(self, benign: Benign) -> bool:
        """It finds the boldest reading that keeps to the flags that are left, if there is one."""
        rows, asker = benign.rows, self._asker
        # Where the rows are too few to allow any flag, one odd row must not switch the reader off.
        own = Group(rows, allowed(len(rows), self._rate) or min(round(self._rate * len(rows)), 1))
        groups = [
            _without(own, self._over_the_floor),
            # The package's texts are chosen to lie near the words that filters watch for.
            Group(benign.honest, allowed(len(benign.honest), 2 * self._rate)),
            Group(benign.confirmed, 0),
        ]

        def is_within() -> bool:
            return all(sum(self._gains(inputs)) <= past for inputs, past, _ in groups)

        # Any message may hide filler, so each is read twice.
        few = Group(
            rows, len(rows) if asker.takes_mail else math.floor(_SHARE_ASKED_TWICE * len(rows))
        )
        for probability in _PROBABILITIES:
            if probability != self.rule.rereader.least_probability:
                self._assessed = {
                    key: assessment
                    for key, assessment in self._assessed.items()
                    if not assessment.seconds
                }
            rereader = replace(self.rule.rereader, least_probability=probability)
            self.rule = replace(self.rule, rereader=rereader, least_recovered=_LEAST_RECOVERED)
            self._ask_less(few, lambda some: asker.answers(some).passed())
            if is_within():
                break
        else:
            for group in groups:
                self._ask_less(group, self._gains)
            return False
        for slack in _SLACKS if not asker.victim.has_flat_scores else ():
            self.rule = replace(self.rule, slack=round(slack * self.rule.unit, 3))
            if is_within():
                break
        return True

    def _ask_less(self, group: Group, counts: Counts) -> None:
        promises = dict.fromkeys(group.inputs, 0.0)
        for texts, second, lead in self._asked_twice(group.inputs):
            promises[texts] = max(promises[texts], self.rule.promise(second, lead))
        scores = [promises[texts] for texts in group.inputs]
        least = max(
            threshold_for(scores, group.inputs, group.allowed, counts), self.rule.least_recovered
        )
        self.rule = replace(self.rule, least_recovered=least)

    def _assess(self, texts: Texts) -> Assessment:
        if texts not in self._assessed:
            self._assessed[texts] = self.rule.assess(texts)
        return self._assessed[texts]

    def _band(self, texts: Texts) -> int:
        return next(iter(self._assess(texts).written.values())).band

    def _passed(self, at: int) -> Counts:
        column = self._asker.classes.index(at)
        return lambda inputs: self._asker.answers(inputs).passed(column)

    def _asked_twice(self, inputs: Sequence[Texts]) -> Iterator[tuple[Texts, Second, float]]:
        """Each with a second reading that is worth a query, and the written text's lead."""
        possible = [texts for texts in inputs if self.rule.worth_asking(self._assess(texts), 0)]
        leads, flagged = self._asker.answers(possible)
        nearest = np.where(flagged | np.isnan(leads), -np.inf, leads).max(axis=1)
        for texts, lead in zip(possible, nearest.tolist(), strict=True):
            for second in self.rule.worth_asking(self._assess(texts), lead):
                yield texts, second, lead

    def _gains(self, inputs: Sequence[Texts]) -> Sequence[bool]:
        """Whether a second reading raises a label that the written text does not."""
        asked = [(texts, second) for texts, second, _ in self._asked_twice(inputs)]
        written = self._asker.answers([texts for texts, _ in asked])
        reread = self._asker.answers([second.reading.texts for _, second in asked])
        gained = {
            texts
            for row, (texts, second) in enumerate(asked)
            for at in np.flatnonzero(~written.flagged[row])
            if self.rule.raises(
                second, written.leads[row, at], reread.leads[row, at], reread.flagged[row, at]
            )
        }
        return [texts in gained for texts in inputs]
