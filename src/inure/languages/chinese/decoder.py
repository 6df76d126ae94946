"""Restores Chinese with no language model: the likeliest words over all that each place may be.

A passage is weighed twice, as lightly and as heavily disguised, and the readings of the likelier
account count for more. So a run of swaps is undone, and a lone rare name is not.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import regex

from inure.languages.chinese.cells import fillers_in
from inure.languages.chinese.evidence import SURNAMES
from inure.languages.chinese.graph import Graph
from inure.languages.chinese.restorer import spaces_around_pinyin
from inure.languages.chinese.script import in_simplified_set, in_traditional_set
from inure.languages.chinese.stand_ins import Places, StandIns
from inure.languages.chinese.vocabulary import LONGEST_WORD, UNLISTED, Vocabulary
from inure.languages.decoding.decoder import SURE, Reading
from inure.text.spans import Edit

_PASSAGE = regex.compile(r".{1,80}$|.{30,80}[，。；！？,;!?\s]|.{1,80}", regex.DOTALL)
_MOST_COST_IN_A_WORD, _MOST_WORDS_A_SPAN = 3.2, 4
_MOST_BEHIND, _SPLIT, _HALF_HIDDEN = 1.0, 0.5, 1.0
_A_NAMED_EMOJI, _IN_A_NAME = 1.0, 1.5
_HEAVY_ACCOUNT = 1


class _Account(NamedTuple):
    """Costs in powers of ten."""

    prior: float
    first_swap: float
    later_swap: float
    """Of the same word."""
    stand_in: float
    """Of what is no character, or two."""
    kept: float
    kept_emoji: float


_LIGHT = _Account(0.0, 5.0, 2.6, 1.8, 0.0, 0.0)
_HEAVY = _Account(4.5, 2.3, 0.7, 0.4, 0.14, 2.5)


class _Swap(NamedTuple):
    start: int
    end: int
    meant: str
    kind: str


class _Arc(NamedTuple):
    start: int
    end: int
    word: str
    swaps: tuple[_Swap, ...]
    scores: tuple[float, float]
    """Under each account."""


class ChineseDecoder:
    def __init__(
        self, graph: Graph, vocabulary: Vocabulary, learnt: Mapping[str, Mapping[str, float]]
    ) -> None:
        self._graph, self._vocabulary = graph, vocabulary
        self._stand_ins = StandIns(graph, vocabulary, learnt)

    def edits(self, text: str, sure: float = SURE) -> list[Edit]:
        if fillers := list(fillers_in(text, self._graph)):
            return fillers
        swaps: dict[_Swap, float] = defaultdict(float)
        for offset, arc, probability in self._weighed(text):
            for start, end, meant, kind in arc.swaps:
                swaps[_Swap(offset + start, offset + end, meant, kind)] += probability
        edits = [
            Edit(start, end, meant, kind or self._kind(text[start], meant), 0, min(probability, 1))
            for (start, end, meant, kind), probability in swaps.items()
            if probability > sure
        ]
        if not edits:
            return []
        taken = {at for edit in edits for at in range(edit.start, edit.end)}
        others = (*spaces_around_pinyin(text, edits), *self._simplified(text, len(edits)))
        return sorted([*edits, *(one for one in others if one.start not in taken)])

    def _simplified(self, text: str, swaps: int) -> list[Edit]:
        """In a disguised text a traditional form is one more disguise, unless all of it is so."""
        forms = [
            Edit(at, at + 1, meant, "variant", 0, 0.9)
            for at, one in enumerate(text)
            if not in_simplified_set(one) and (meant := self._graph.simplified(one)) != one
        ]
        is_mixed = any(in_simplified_set(one) and not in_traditional_set(one) for one in text)
        return forms if is_mixed or 10 * swaps > len(text) else []

    def readings(self, text: str) -> list[Reading]:
        fillers = fillers_in(text, self._graph)
        words: dict[tuple[int, int, str], float] = defaultdict(float)
        for offset, arc, probability in self._weighed(text):
            words[offset + arc.start, offset + arc.end, arc.word] += probability
        return [Reading(one.start, one.end, "", one.confidence or 1) for one in fillers] + [
            Reading(*word, min(probability, 1)) for word, probability in words.items()
        ]

    def _kind(self, written: str, meant: str) -> str:
        found = self._graph.candidates(written).get(meant)
        return found.type if found else "learnt"

    def _weighed(self, text: str) -> Iterator[tuple[int, _Arc, float]]:
        """The arcs that change something, each with its passage's offset and its probability."""
        for passage in _PASSAGE.finditer(text):
            arcs = self._arcs(passage[0])
            light, heavy = (_posteriors(arcs, account, len(passage[0])) for account in (0, 1))
            odds = heavy[0] - _HEAVY.prior - light[0]
            share = 1 / (1 + 10 ** min(-odds, 30))
            for arc, one, other in zip(arcs, light[1], heavy[1], strict=True):
                if arc.swaps:
                    yield passage.start(), arc, (1 - share) * one + share * other

    def _arcs(self, text: str) -> list[_Arc]:
        """The words as written, and those others that come near to them."""
        places, length = self._stand_ins.places(text), len(text)
        arcs = sorted(self._as_written(places))
        before, after = _totals(arcs, _HEAVY_ACCOUNT, length)
        scores, hidden = self._vocabulary.scores, self._vocabulary.hidden
        for start, end, word, kind in places.words:
            score = hidden.get(word, scores.get(word, UNLISTED))
            score -= _A_NAMED_EMOJI * (kind == "symbol")
            both = (score - _LIGHT.stand_in, score - _HEAVY.stand_in)
            arcs.append(_Arc(start, end, word, (_Swap(start, end, word, kind),), both))
        # Nothing as written begins or ends inside a run of letters, so those places borrow a score.
        lead, rest = _filled(before), _filled(after[::-1])[::-1]
        for start in list(places.steps):
            least = before[length] - lead[start] - _MOST_BEHIND
            by_end: dict[int, list[_Arc]] = defaultdict(list)
            for end, word, score, swaps in self._words_from(start, places, least, rest):
                if arc := self._arc(start, end, word, score, swaps):
                    by_end[end].append(_unless_a_name(arc, text))
            for rivals in by_end.values():
                arcs += sorted(rivals, key=lambda arc: (-arc.scores[1], arc.word))[
                    :_MOST_WORDS_A_SPAN
                ]
        return sorted(arcs)

    def _as_written(self, places: Places) -> Iterator[_Arc]:
        for start, end, cost, is_emoji in places.others:
            yield _Arc(start, end, "", (), (-cost, -cost - _HEAVY.kept_emoji * is_emoji))
        own = {at: steps[0] for at, steps in places.steps.items() if steps[0].own}
        for start in own:
            word, end = "", start
            while end in own and len(word) < LONGEST_WORD:
                word, end = word + own[end].own, own[end].end
                if score := self._vocabulary.scores.get(word, UNLISTED * (len(word) == 1)):
                    yield _Arc(start, end, word, (), (score, score - _HEAVY.kept * len(word)))

    def _arc(
        self, start: int, end: int, word: str, score: float, swaps: tuple[_Swap, ...]
    ) -> _Arc | None:
        kinds = [swap.kind for swap in swaps]
        guessed, is_hidden = (
            kinds.count("initials") + kinds.count("mask"),
            word in self._vocabulary.hidden,
        )
        if guessed and (not is_hidden or guessed == len(word)):
            return None
        characters, fillers = kinds.count(""), kinds.count("filler")
        stand_ins, kept = len(kinds) - characters - fillers, len(word) - len(kinds) + fillers
        score -= _SPLIT * kinds.count("split")
        light, heavy = (
            score
            - (one.first_swap + one.later_swap * (characters - 1) if characters else 0)
            - one.stand_in * stand_ins * (1 if stand_ins < 2 else 0.7)
            + (one.first_swap - one.later_swap) * bool(characters and stand_ins) / 2
            - one.kept * kept
            for one in (_LIGHT, _HEAVY)
        )
        return _Arc(
            start,
            end,
            word,
            swaps,
            (light + _HALF_HIDDEN * bool(is_hidden and kept and characters), heavy),
        )

    def _words_from(
        self, start: int, places: Places, least: float, rest: list[float]
    ) -> Iterator[tuple[int, str, float, tuple[_Swap, ...]]]:
        """Those whose scores, with that of the `rest` after them, may come to `least`."""
        targets, followers = self._vocabulary.targets, self._vocabulary.followers
        growing: list[tuple[int, str, float, float, tuple[_Swap, ...]]] = [(start, "", 0, 0, ())]
        while growing:
            at, begun, cost, skipped, swaps = growing.pop()
            if begun and at in places.fillers and not (swaps and swaps[-1][1:3] == (at, "")):
                end, more = places.fillers[at]
                growing.append(
                    (end, begun, cost, skipped + more, (*swaps, _Swap(at, end, "", "filler")))
                )
            allowed = followers[begun]
            for end, costs, kind, own in places.steps.get(at, ()):
                enough = least - rest[end] + skipped + _HEAVY.later_swap * (kind == "")
                for character in allowed.intersection(costs):
                    if (total := cost + costs[character]) > _MOST_COST_IN_A_WORD:
                        continue
                    word = begun + character
                    is_near = targets.get(word, -math.inf) - total >= enough
                    if is_near or word in followers:
                        made = (
                            swaps if character == own else (*swaps, _Swap(at, end, character, kind))
                        )
                        if is_near and made:
                            yield end, word, targets[word] - total - skipped, made
                        if word in followers:
                            growing.append((end, word, total, skipped, made))


def _unless_a_name(arc: _Arc, text: str) -> _Arc:
    """No word list holds people's names."""
    if any(
        not one.kind and not SURNAMES.isdisjoint(text[max(one.start - 2, 0) : one.start + 1])
        for one in arc.swaps
    ):
        return arc._replace(scores=(arc.scores[0] - _IN_A_NAME, arc.scores[1]))
    return arc


def _filled(totals: list[float]) -> list[float]:
    filled = totals[:1]
    for total in totals[1:]:
        filled.append(filled[-1] if total == -math.inf else total)
    return filled


def _totals(arcs: list[_Arc], account: int, length: int) -> tuple[list[float], list[float]]:
    """Of all ways to each place, and from it. Arcs come by their starts."""
    before, after = [-math.inf] * (length + 1), [-math.inf] * (length + 1)
    before[0] = after[length] = 0.0
    for start, end, _, _, scores in arcs:
        before[end] = _sum(before[end], before[start] + scores[account])
    for start, end, _, _, scores in reversed(arcs):
        after[start] = _sum(after[start], after[end] + scores[account])
    return before, after


def _posteriors(arcs: list[_Arc], account: int, length: int) -> tuple[float, list[float]]:
    """The score of the whole passage, and each arc's probability."""
    before, after = _totals(arcs, account, length)
    total = before[length]
    return total, [10 ** (before[a.start] + a.scores[account] + after[a.end] - total) for a in arcs]


def _sum(one: float, other: float) -> float:
    high, low = (one, other) if one > other else (other, one)
    return high + math.log10(1 + 10 ** (low - high)) if low > high - 6 else high
