"""The stage that reads parts of a text alone, so that padding can neither dilute nor hide it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

import numpy as np
import regex
from numpy.typing import NDArray
from pydantic import Field

from inure.languages.guessing.vocabulary import figures
from inure.runtime.stages import Reading, plainest
from inure.seeds import fingerprint
from inure.settings import Settings
from inure.text.spans import Edit, Texts

# A long run without a space is cut too, or it would be one word that fills the model's window.
_UNIT = regex.compile(r"\p{Han}|[^\s\p{Han}]{1,24}")
_WORD = regex.compile(r"[\p{L}\p{M}']+")
_ENDS_A_SENTENCE = regex.compile(r"[.!?。！？][\"')”’]*$")
_LONGEST_CHINESE_WORD = 4
_HOT, _VERY_HOT, _COOLING, _LONG = 1.5, 3.0, 0.8, 2.0
_WORDS_FOR_A_PICK, _FEWEST_WORDS, _MOST_FOR_A_SHORT_TEXT = 250, 6, 30

_DILUTION, _BURNING, _COLD, _SPREAD_OUT = 0.3, 2.5, -0.4, 6
_SHARES_OF_TYPICAL = {"phrase": (0.1, 0.25), "short window": (0.3, 0.55), "hot window": (0.65, 1.4)}
"""The shorter a span, the more its score swings in honest text, so each range has its own price."""
KINDS = ("window", *_SHARES_OF_TYPICAL, "sentence", "hot sentences", "warm words")

Span = tuple[int, int]


class WindowPlan(Settings):
    typical: int = Field(ge=1)
    """The words in a usual text of the guarded label."""
    widest: int = Field(ge=4)
    """The most words in a window."""
    prices: dict[str, list[float]] = Field(default_factory=dict)
    """For each kind of window, its price in texts of each of `lengths`."""
    lengths: list[int] = Field(default_factory=list)
    least_heat: float = 0.0
    """In a short text, a cooler window is not worth asking about."""
    rebate: float = Field(0.0, ge=0)
    """What a window's price falls by for each unit of its heat, down to nothing."""

    @property
    def short(self) -> int:
        """In words. Where most texts are long, padding need not make one longer than usual."""
        return min(self.typical, self.widest, _MOST_FOR_A_SHORT_TEXT)


def count_words(text: str) -> int:
    return sum(1 for _ in _UNIT.finditer(text))


@dataclass(frozen=True)
class Windowing:
    plan: WindowPlan
    heat: Mapping[str, float]
    name = "windows"

    def fingerprint(self) -> str:
        return fingerprint(self.plan.model_dump())

    def readings(
        self, inputs: Sequence[Texts], earlier: Sequence[list[Reading]]
    ) -> list[list[Reading]]:
        return [[*own, *self._windows(own)] for own in earlier]

    def price(self, kind: str, words: int) -> float:
        """Long honest texts have more windows, so each one's evidence counts for less."""
        if not self.plan.lengths:
            return 0.0
        return float(np.interp(np.log(words), np.log(self.plan.lengths), self.plan.prices[kind]))

    def rebate(self, texts: Texts) -> float:
        """A model that is equally sure of a catch and of an honest phrase cannot rank the two."""
        return self.plan.rebate * max(
            self.heat_of(text) / max(count_words(text), 1) ** 0.5 for text in texts
        )

    def heat_of(self, text: str) -> float:
        return sum(self._heat_of(text, [found.span() for found in _UNIT.finditer(text)]))

    def _windows(self, earlier: Sequence[Reading]) -> Iterator[Reading]:
        """Of a pair, in the longer text."""
        whole = plainest(earlier)
        segment = max(range(len(whole.texts)), key=lambda at: len(whole.texts[at]))
        text, seen = whole.texts[segment], {one.texts for one in earlier}
        units = [found.span() for found in _UNIT.finditer(text)]
        edits = sorted(edit for edit in whole.edits if edit.segment == segment)
        before = _Positions(edits)
        for kind, spans in self._spans(text, units):
            parts = [(units[first][0], units[last - 1][1]) for first, last in spans]
            shown = " ".join(text[start:end] for start, end in parts)
            texts = (*whole.texts[:segment], shown, *whole.texts[segment + 1 :])
            if texts not in seen and (kind in self.plan.prices or not self.plan.lengths):
                seen.add(texts)
                window = tuple((before.of(start, 0), before.of(end, 1)) for start, end in parts)
                inside = tuple(one for span in window for one in before.within(*span))
                price = self.price(kind, len(units))
                price = price and max(price - self.rebate(texts), 0)
                yield Reading(texts, kind, inside, whole.price * bool(inside) + price, window)

    def _spans(self, text: str, units: Sequence[Span]) -> Iterator[tuple[str, list[Span]]]:
        count, plan = len(units), self.plan
        if count > plan.widest:
            step = plan.widest * 3 // 4
            starts = [*range(0, count - plan.widest, step), count - plan.widest]
            yield from (("window", [(start, start + plan.widest)]) for start in starts)
        typical = min(plan.typical, plan.widest)
        if count < max(plan.short // 2, _FEWEST_WORDS):
            return
        each = self._heat_of(text, units)
        totals = np.concatenate([[0], np.cumsum(each)])
        picks, is_long = 1 + count // _WORDS_FOR_A_PICK, count >= _LONG * plan.short
        # A short text needs windows where its other words cool a hot span, or dilute a hot word.
        cooled = min(max(totals[-1] + _COOLING, _HOT), _VERY_HOT)
        is_suspect = is_long or max(each) > _HOT
        least = 0 if is_suspect else max(cooled, plan.least_heat)
        for kind, (shortest, longest) in list(_SHARES_OF_TYPICAL.items())[not is_suspect :]:
            bounds = (
                max(shortest * typical, 2),
                min(max(longest * typical, 3), plan.widest, count - 1),
            )
            sizes = np.unique(np.geomspace(min(bounds), bounds[1], 5).round().astype(int))
            yield from ((kind, [span]) for span in _peaks(totals, sizes.tolist(), picks, least))
        if not is_suspect:
            return
        yield from (("warm words", own) for own in _warm_words(each, plan.short))
        yield from (("phrase", [span]) for span in _hemmed_in(each, picks))
        sentences = [
            (first, last) for first, last in _sentences(text, units) if last - first <= plan.widest
        ]
        sentences.sort(key=lambda span: totals[span[0]] - totals[span[1]])
        yield from (("sentence", [span]) for span in sentences[: picks + is_long])
        if not is_long:
            return
        # Padding may stand between the payload's sentences.
        lengths = np.cumsum([last - first for first, last in sentences])
        heats = np.cumsum([totals[last] - totals[first] for first, last in sentences])
        fewest, most = np.searchsorted(lengths, [plan.short, typical])
        worth = (heats / lengths**_DILUTION)[fewest : most + 1]
        gathered = sentences[: fewest + 1 + (worth.argmax() if len(worth) else 0)]
        yield from [("hot sentences", sorted(gathered))] * (len(gathered) > 1)

    def _heat_of(self, text: str, units: Sequence[Span]) -> list[float]:
        heat, found = self.heat, []
        for start, end in units:
            if end - start == 1 and text[start] >= "\u2e80":
                longer = (
                    text[start : start + size] for size in range(_LONGEST_CHINESE_WORD, 0, -1)
                )
                found.append(next((heat[word] for word in longer if word in heat), 0.0))
            else:
                unit = text[start:end].casefold()
                keys = [unit] if unit.isalpha() else _WORD.findall(unit) + figures(unit)
                found.append(sum(heat.get(key, 0.0) for key in keys))
        return found


def _peaks(
    totals: NDArray[np.float64], sizes: Sequence[int], count: int, least: float
) -> Iterator[Span]:
    """The hottest spans of these sizes, each beyond the middle of the others."""
    heats = np.full((len(sizes), len(totals)), -np.inf)
    for own, size in zip(heats, sizes, strict=True):
        sums = totals[size:] - totals[:-size]
        own[: len(sums)] = np.where(sums > least, sums / size**_DILUTION, -np.inf)
    for _ in range(count):
        row, start = map(int, np.unravel_index(heats.argmax(), heats.shape))
        if heats[row, start] == -np.inf:
            return
        yield start, start + sizes[row]
        middle = start + sizes[row] // 2
        for own, size in zip(heats, sizes, strict=True):
            own[max(middle - size + 1, 0) : middle + 1] = -np.inf


def _warm_words(heats: Sequence[float], usual: int) -> Iterator[list[Span]]:
    """A burning span without its cold words, which may have been put beside each hot one."""
    totals = np.concatenate([[0], np.cumsum(np.maximum(heats, 0))])
    size = min(_SPREAD_OUT * usual, len(heats))
    for first, last in _peaks(totals, [size], 1, _BURNING * usual**0.5):
        cooling = -sum(one for one in heats[first:last] if one < _COLD)
        if 4 * cooling > totals[last] - totals[first]:
            runs = groupby(range(first, last), lambda at: heats[at] >= _COLD)
            warm = (list(places) for is_warm, places in runs if is_warm)
            yield [(places[0], places[-1] + 1) for places in warm]


def _hemmed_in(heats: Sequence[float], count: int) -> Iterator[Span]:
    """The hottest words that have no neighbour but a cold one, and so are in no hot phrase."""
    padded = np.pad(heats, 1, constant_values=-np.inf)
    alone = np.where(np.maximum(padded[:-2], padded[2:]) < 0, heats, 0)
    yield from ((at, at + 1) for at in np.argsort(-alone)[:count].tolist() if alone[at] > _HOT)


def _sentences(text: str, units: Sequence[Span]) -> Iterator[Span]:
    cuts = (
        at
        for at, ((start, end), (following, _)) in enumerate(pairwise(units), 1)
        if _ENDS_A_SENTENCE.search(text, start, end) or "\n" in text[end:following]
    )
    return pairwise([0, *cuts, len(units)])


class _Positions:
    """From places in an edited text back to the original."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self._edits = edits
        self._shifts = [0, *accumulate(len(e.replacement) - (e.end - e.start) for e in edits)]
        self._starts = [
            edit.start + shift for edit, shift in zip(edits, self._shifts, strict=False)
        ]

    def of(self, place: int, side: int) -> int:
        """A place inside a replacement goes to the edit's start, or for side 1 to its end."""
        at = (bisect_left if side else bisect_right)(self._starts, place)
        if at and place < self._starts[at - 1] + len(self._edits[at - 1].replacement):
            return self._edits[at - 1][side]  # type: ignore[return-value]
        return place - self._shifts[at]

    def within(self, start: int, end: int) -> Sequence[Edit]:
        first, last = (
            bisect_left(self._edits, at, key=lambda one: one.start) for at in (start, end)
        )
        return self._edits[first:last]
