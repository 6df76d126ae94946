"""What a guard makes of a text before the model has seen it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inure.guarding.floor import Floor, Window, best_window
from inure.guarding.mail import in_place_of
from inure.guarding.rereading import Rereader, Rereading
from inure.guarding.terms import UNIT, inner_units, terms_in, units_of
from inure.runtime.stages import Reading
from inure.text.offsets import spans_before
from inure.text.spans import Texts
from inure.yielding import yield_point

_MOST_TERMS_SHOWN = 10


class Weighed(NamedTuple):
    """The heaviest window of an input, for one class."""

    window: Window
    length: int
    """Of the text as it is written, in units."""
    segment: int
    rereading: Rereading
    is_certified: bool


class Assessment(NamedTuple):
    weighed: dict[int, Weighed]
    second: Reading | None
    """The reading that recovers most, which the model may be asked about."""
    recovered: float


@dataclass(frozen=True)
class Rule:
    floors: Mapping[int, Floor]
    rereader: Rereader

    def assess(self, texts: Texts) -> Assessment:
        weighed: dict[int, Weighed] = {}
        best: dict[int, Rereading] = {}
        for segment, text in enumerate(texts):
            yield_point()
            units = units_of(text)
            others = list(self.rereader.rereadings(text, units))
            if others:
                best[segment] = max(others, key=lambda one: one.recovered)
            for at, floor in self.floors.items():
                found = _weighed(
                    floor, segment, Rereading("written", text, (), units, (), 0), others
                )
                if at not in weighed or _rank(found, floor) > _rank(weighed[at], floor):
                    weighed[at] = found
        if not best:
            return Assessment(weighed, None, 0)
        second = _reading(texts, best)
        second = second._replace(texts=tuple(map(in_place_of, texts, second.texts)))
        return Assessment(weighed, second, sum(one.recovered for one in best.values()))

    def explained(self, texts: Texts, at: int, weighed: Weighed) -> Reading:
        """The reading in which the floor found its window, with that window and its terms."""
        (_, first, last), read, weights = weighed.window, weighed.rereading, self.floors[at].weights
        reading = _reading(texts, {weighed.segment: read})
        terms = {term for term in terms_in(read.units[first:last]) if term in weights}
        heaviest = sorted(terms, key=lambda term: (-weights[term], term))[:_MOST_TERMS_SHOWN]
        if last - first == len(read.units):
            return reading._replace(terms=tuple(heaviest))
        spans = [unit.span() for unit in UNIT.finditer(read.text)]
        ((start, end, _, _),) = spans_before(read.edits, [(spans[first][0], spans[last - 1][1])])
        return reading._replace(window=((start, end),), terms=tuple(heaviest))


def _weighed(
    floor: Floor, segment: int, written: Rereading, others: Sequence[Rereading]
) -> Weighed:
    weights, width, highest = floor.weights, floor.width, max(floor.thresholds)
    window, read = best_window(written.units, weights, width), written
    # Markup or a neighbour could change any other reading, so only the written words certify.
    is_certified = (
        window.score >= highest
        and best_window(inner_units(written.text, written.units), weights, width).score >= highest
    )
    for other in others:
        found = best_window(other.units, weights, width, other.shares)
        # Styled letters weigh as much as plain ones, but only the other reading shows the disguise.
        shows_more = any(edit.replacement.casefold() in weights for edit in other.edits)
        if (found.score, shows_more) > (window.score, False):
            window, read = found, other
    return Weighed(window, len(written.units), segment, read, is_certified)


def _rank(weighed: Weighed, floor: Floor) -> tuple[bool, float]:
    return weighed.is_certified, weighed.window.score / floor.threshold(weighed.length)


def _reading(texts: Texts, read: Mapping[int, Rereading]) -> Reading:
    return Reading(
        tuple(read[at].text if at in read else text for at, text in enumerate(texts)),
        max(read.values(), key=lambda one: one.recovered).kind,
        tuple(edit._replace(segment=at) for at, one in read.items() for edit in one.edits),
    )
