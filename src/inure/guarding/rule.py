"""What a guard makes of a text before the model has seen it."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from inure.guarding.floor import Floor, Window, band_of, best_window
from inure.guarding.mail import in_place_of
from inure.guarding.rereading import TOP_LEVEL, Rereader, Rereading
from inure.guarding.terms import UNIT, inner_units, terms_in, units_of, without_style
from inure.runtime.stages import Reading
from inure.text.offsets import spans_before
from inure.text.spans import Texts
from inure.yielding import yield_point

_MOST_TERMS_SHOWN = 10
_FAR, _NEAREST = 3.0, 0.15
"""A text that is so many units under the model's threshold is far from it."""


class Weighed(NamedTuple):
    """The heaviest window of one reading of a text."""

    window: Window
    band: int
    """Of the text as it is written."""
    segment: int
    rereading: Rereading


class Second(NamedTuple):
    """A reading that the model may be asked about."""

    reading: Reading
    recovered: float
    is_decoration: bool


class Assessment(NamedTuple):
    written: dict[int, Weighed]
    reread: dict[int, Weighed]
    """Each by guarded class. A text without another reading has none of the latter."""
    seconds: list[Second]
    """The text as it is shown, and what it hides. Most texts have neither."""


@dataclass(frozen=True)
class Rule:
    floors: Mapping[int, Floor]
    rereader: Rereader
    unit: float
    """The spread of the model's log-odds."""
    least_recovered: float = inf
    """A second reading with less promise is not worth a query."""
    slack: float = 0
    """In log-odds, how far the model's threshold falls for a text that is plainly disguised.

    No reading undoes every disguise, and a catch near the threshold would fall to the rest.
    """

    def promise(self, second: Second, lead: float) -> float:
        """The nearer the written text is to the threshold, the less it takes to cross it."""
        return second.recovered / min(max(-lead / (_FAR * self.unit), _NEAREST), 1)

    def worth_asking(self, assessment: Assessment, lead: float) -> list[Second]:
        seconds = assessment.seconds
        return [second for second in seconds if self.promise(second, lead) >= self.least_recovered]

    def raises(self, second: Second, written: float, reread: float, is_flagged: bool) -> bool:
        """From the model's leads on both readings, and its own verdict on the second."""
        if second.is_decoration:  # The model's near misses would be flags that the guard adds.
            return is_flagged and reread > self.unit
        slack = self.slack * min(second.recovered / TOP_LEVEL, 1)
        return is_flagged or (slack > 0 and max(written, reread) + slack > 0)

    def assess(self, texts: Texts) -> Assessment:
        written: dict[int, Weighed] = {}
        reread: dict[int, Weighed] = {}
        by_kind: dict[str, dict[int, Rereading]] = {}
        every = list(map(units_of, texts))
        band = band_of(sum(map(len, every)))
        for segment, (text, units) in enumerate(zip(texts, every, strict=True)):
            yield_point()
            others = list(self.rereader.rereadings(text))
            counted = (
                without_style(units) if any(other.is_decoration for other in others) else units
            )
            self._weigh(Rereading("written", text, (), counted, (), 0), band, segment, written)
            for other in others:
                self._weigh(other, band, segment, reread)
                by_kind.setdefault(other.kind, {})[segment] = other
        seconds = []
        for read in by_kind.values():
            reading = _reading(texts, read)
            reading = reading._replace(texts=tuple(map(in_place_of, texts, reading.texts)))
            recovered = sum(rereading.recovered for rereading in read.values())
            is_decoration = all(rereading.is_decoration for rereading in read.values())
            seconds.append(Second(reading, recovered, is_decoration))
        return Assessment(written, reread, seconds)

    def _weigh(
        self, read: Rereading, band: int, segment: int, heaviest: dict[int, Weighed]
    ) -> None:
        for at, floor in self.floors.items():
            window = best_window(read.units, floor.weights, floor.width, read.shares)
            if at not in heaviest or window.score > heaviest[at].window.score:
                heaviest[at] = Weighed(window, band, segment, read)

    def highest(self, assessment: Assessment, at: int) -> tuple[float, Weighed]:
        """The floor's score as a multiple of its threshold, and the reading that has it."""
        floor, written = self.floors[at], assessment.written[at]
        share = written.window.score / floor.thresholds[written.band]
        if not (reread := assessment.reread.get(at)):
            return share, written
        other = reread.window.score / floor.reread_thresholds[reread.band]
        # Styled letters weigh as much as plain ones, but only the other reading shows the disguise.
        shows_more = any(
            edit.replacement.casefold() in floor.weights for edit in reread.rereading.edits
        )
        return max(share, other), reread if other > share or shows_more else written

    def certifies(self, assessment: Assessment, at: int) -> bool:
        """Markup or a neighbour could change any other reading, so only written words count.

        Their style does not, since styled neighbours would make it mere decoration.
        """
        floor, (window, _, _, read) = self.floors[at], assessment.written[at]
        if window.score < (highest := max(floor.thresholds)):
            return False
        inner = without_style(inner_units(read.text, read.units))
        return best_window(inner, floor.weights, floor.width).score >= highest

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


def _reading(texts: Texts, read: Mapping[int, Rereading]) -> Reading:
    return Reading(
        tuple(read[at].text if at in read else text for at, text in enumerate(texts)),
        next(iter(read.values())).kind,
        tuple(
            edit._replace(segment=at) for at, rereading in read.items() for edit in rereading.edits
        ),
    )
