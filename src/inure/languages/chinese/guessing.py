"""Guesses in Chinese, where any character may be a disguise and no space parts the words."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate

import regex

from inure.languages.chinese.graph import Graph
from inure.languages.chinese.script import has_chinese, in_simplified_set, is_han
from inure.languages.chinese.sounds import without_tones
from inure.languages.chinese.words import word_frequencies
from inure.languages.guessing.matcher import NEVER, Arc, Cell, Matcher, Step
from inure.languages.guessing.vocabulary import BILLION, Guess, Vocabulary
from inure.languages.likeness import letters_for

_CLAUSE = regex.compile(r"[^，。！？；\n]{1,120}")
_PIECE = regex.compile(r"\s+|\X")
_SWAP, _SHUFFLED, _INITIAL, _HEAD_START = 2.0, 2.5, 2.0, 1.0
_LONGEST_WORD, _LONGEST_SYLLABLE = 4, 6
_PULL = 0.6
_RARE_CHARACTER, _FILLER = 1.0, 3.0


class ChineseGuesser:
    def __init__(self, graph: Graph, vocabulary: Vocabulary) -> None:
        self._graph, self._vocabulary = graph, vocabulary
        listed = {w: zipf for w, zipf in vocabulary.frequencies.items() if all(map(is_han, w))}
        costs = {
            word: BILLION - zipf - _PULL * vocabulary.pull(word) for word, zipf in listed.items()
        }
        self._matcher = Matcher(costs or {"的": BILLION}, lambda _: NEVER)
        self._used = frozenset("".join(listed))
        self._cell = lru_cache(maxsize=20_000)(self._read)
        self._decoded = lru_cache(maxsize=20_000)(self._decode)

    def guesses(self, text: str) -> list[Guess]:
        return [
            one._replace(start=clause.start() + one.start, end=clause.start() + one.end)
            for clause in (_CLAUSE.finditer(text) if has_chinese(text) else ())
            for one in self._decoded(clause[0])
        ]

    def _options(self, written: str) -> dict[str, float]:
        found = self._graph.candidates(written).items()
        return {one: _SWAP - math.log10(edge.weight) for one, edge in found if one in self._used}

    def _read(self, piece: str) -> Cell:
        first = piece[0]
        options = self._options(first)
        if is_han(first):
            options |= {self._graph.simplified(first): 0.3, first: 0.0}
            # A character that hardly anyone writes may stand for one that the graph does not know.
            is_rare = not in_simplified_set(self._graph.simplified(first))
            return Cell(
                tuple(options.items()), 3.0 if is_rare else NEVER, 3.0 if is_rare else 5.0, 3.0
            )
        if letter := _as_letter(first):
            initials = {
                one: _INITIAL
                for one in self._used
                if any(reading[0] == letter for reading in self._graph.readings(one)[:1])
            }
            return Cell(tuple(sorted((options | initials).items())), NEVER, 2.5)
        is_picture = not first.isascii() and not regex.match(r"[\p{P}\p{Z}\p{C}]", first)
        options = {one: cost - _SWAP + 0.5 for one, cost in options.items()}
        return Cell(tuple(options.items()), 2.5 if is_picture or first == "*" else NEVER, 0.7)

    def _arcs(self, pieces: Sequence[str]) -> Iterator[Arc]:
        graph, letters = self._graph, [_as_letter(piece[0]) for piece in pieces]
        for start in range(len(pieces)):
            for end in range(start + 1, min(start + _LONGEST_SYLLABLE, len(pieces)) + 1):
                if not letters[end - 1]:
                    break
                if (syllable := "".join(letters[start:end])) in graph.syllables:
                    found = self._options(syllable).items()
                    options = tuple((one, cost - _SWAP + 0.5) for one, cost in found)
                    yield from [Arc(start, end, "", 0, options)] * bool(options)
            if len(pair := "".join(pieces[start : start + 2])) == 2 and all(map(is_han, pair)):
                if pair[0] in self._used and pair[1] in self._used:
                    yield Arc(start, start + 2, pair[::-1], _SHUFFLED)
                for meant in (*graph.listed("split", pair), *graph.listed("learnt", pair)):
                    yield Arc(start, start + 2, meant, _SWAP)

    def _as_written(self, pieces: Sequence[str]) -> Iterator[Step]:
        general, own = word_frequencies(), self._vocabulary.honest
        for start, piece in enumerate(pieces):
            if not is_han(piece[0]):
                is_inner = start and piece.isalnum() and pieces[start - 1].isascii()
                yield Step(
                    start, start + 1, None, 1.5 if is_inner else _FILLER + 2 * piece.isalpha()
                )
                continue
            for end in range(start + 1, min(start + _LONGEST_WORD, len(pieces)) + 1):
                word = "".join(pieces[start:end])
                if (zipf := max(general.get(word, 0), own.get(word, 0))) or end == start + 1:
                    yield Step(start, end, None, BILLION - (zipf or _RARE_CHARACTER))

    def _decode(self, clause: str) -> tuple[Guess, ...]:
        pieces, vocabulary = _PIECE.findall(clause), self._vocabulary
        offsets = [0, *accumulate(map(len, pieces))]
        kept = list(self._as_written(pieces))
        ahead = [
            step._replace(cost=step.cost + _HEAD_START)
            if step.end - step.start == 1 and is_han(pieces[step.start][0])
            else step
            for step in kept
        ]
        cells = list(map(self._cell, pieces))
        path = self._matcher.path(cells, self._arcs(pieces), ahead)
        guesses = []
        for start, end, word, cost in path.steps:
            written = "".join(pieces[start:end])
            if word and word != written:
                doubt = cost + _PULL * vocabulary.pull(word) - _cheapest(kept, start, end)
                oddness = min(max(-doubt / 2, 0), 1)
                heat = vocabulary.heat.get(word, 0.0)
                kind = "variant" if all(map(is_han, written)) else "symbol"
                guesses.append(
                    Guess(offsets[start], offsets[end], word, doubt, heat, oddness, kind)
                )
        return tuple(guesses)


def _cheapest(steps: Sequence[Step], start: int, end: int) -> float:
    best = {start: 0.0}
    for step in steps:  # In the order of their starts.
        if step.start in best and step.end <= end:
            best[step.end] = min(best.get(step.end, math.inf), best[step.start] + step.cost)
    return best[end]


def _as_letter(character: str) -> str:
    plain = without_tones(character) if character.isalpha() else ""
    plain = plain if plain.isascii() else next(iter(letters_for(character)), "")
    return plain if len(plain) == 1 and plain.isalpha() and not is_han(character) else ""
