"""Guesses in Chinese, where any character may be a disguise and no space parts the words."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, groupby, pairwise

import regex

from inure.languages.chinese.graph import Graph
from inure.languages.chinese.pieces import Piece, Sort, is_wrapper, pieces_of
from inure.languages.chinese.script import has_chinese, in_simplified_set
from inure.languages.chinese.separators import separators
from inure.languages.chinese.words import word_frequencies
from inure.languages.guessing.matcher import NEVER, Arc, Cell, Matcher, Step
from inure.languages.guessing.vocabulary import BILLION, Guess, Vocabulary, merged

_CLAUSE = regex.compile(r"\u202e[^\u202c\n]{1,80}\u202c?|[^\u202e]{1,120}")
_COMMA = regex.compile(r"[，！？；,!?;]+")
_SWAP, _SHUFFLED, _INITIAL, _SPELT, _UNKNOWN_LETTER = 1.3, 2.5, 2.0, 0.5, 0.7
_LONGEST_WORD, _LONGEST_SYLLABLE, _MOST_FILLERS = 4, 6, 3
_PULL, _HEAD_START, _COMMON, _LOOK_OF_A_COMMON = 1.5, 1.0, 4.5, 0.7
_RARE_CHARACTER, _SURE = 1.0, -3.0
_AS_WRITTEN = {Sort.STOP: 0.5, Sort.FILLER: 0.5, Sort.DIGIT: 2.0, Sort.PICTURE: 3.5, Sort.ODD: 7.0}
_IN_A_WORD = {Sort.STOP: 1.2, Sort.FILLER: 0.55, Sort.PICTURE: 3.6}
"""More than as written, or a word would swallow the sign after it."""
_HONEST_FILLER = 2.0
"""How much less likely than a stop it is that a filler parts two words."""
_JOINING = 0.5
"""The heat of taking a filler out, since what it parts may be no listed word."""
_MAY_SPELL = (Sort.LETTER, Sort.ODD)


class ChineseGuesser:
    def __init__(self, graph: Graph, vocabulary: Vocabulary) -> None:
        self._graph, self._vocabulary = graph, vocabulary
        listed = {
            word: zipf
            for word, zipf in vocabulary.frequencies.items()
            if all(one.sort is Sort.HAN for one in pieces_of(word))
        }
        costs = {
            word: BILLION - zipf - _PULL * vocabulary.pull(word) for word, zipf in listed.items()
        }
        self._matcher = Matcher(costs or {"的": BILLION}, lambda _: NEVER)
        self._known = listed | vocabulary.honest
        self._used = frozenset("".join(listed))
        self._neighbours = {left + right for word in listed for left, right in pairwise(word)}
        self._cell = lru_cache(maxsize=20_000)(self._read)
        self._spelt = lru_cache(maxsize=20_000)(self._characters_for)
        self._decoded = lru_cache(maxsize=20_000)(self._decode)

    def guesses(self, text: str) -> list[Guess]:
        found = [
            one._replace(start=start + one.start, end=start + one.end)
            for start, end in (self._clauses(text) if has_chinese(text) else ())
            for one in self._decoded(text[start:end])
        ]
        return merged(found, separators(text, self._neighbours))

    def _clauses(self, text: str) -> Iterator[tuple[int, int]]:
        """A comma ends one, unless it may stand inside a word."""
        for part in _CLAUSE.finditer(text):
            cuts = (
                comma.end()
                for comma in _COMMA.finditer(text, part.start() + 1, part.end() - 1)
                if text[comma.start() - 1] + text[comma.end()] not in self._neighbours
                and comma[0][0] != ";"
            )
            yield from pairwise(
                [part.start(), *(() if part[0][0] == "\u202e" else cuts), part.end()]
            )

    def _options(self, written: str, least: float) -> dict[str, float]:
        # A common character looks like many others, and is mostly meant.
        by_eye = _LOOK_OF_A_COMMON * (self._graph.frequency(written) > _COMMON)
        return {
            one: least - math.log10(edge.weight) + by_eye * (edge.type in ("component", "shape"))
            for one, edge in self._graph.candidates(written).items()
            if one in self._used
        }

    def _read(self, piece: Piece) -> Cell:
        graph, plain = self._graph, piece.plain
        if piece.sort is Sort.HAN:
            options = self._options(plain, _SWAP) | {graph.simplified(plain): 0.3, plain: 0.0}
            # A character that hardly anyone writes may stand for one that the graph does not know.
            is_rare = not in_simplified_set(graph.simplified(plain))
            return Cell(tuple(options.items()), 3.0 if is_rare else NEVER)
        if piece.sort is Sort.LETTER:
            sounding = (one for one in self._used if plain in "".join(graph.readings(one))[:1])
            return Cell(tuple((one, _INITIAL) for one in sorted(sounding)))
        options = self._options(plain, _SPELT + _SWAP * (piece.sort is Sort.DIGIT))
        is_mask = piece.sort in (Sort.PICTURE, Sort.ODD) or plain == "*"
        return Cell(tuple(options.items()), 2.5 if is_mask else NEVER, _inside_a_word(piece))

    def _characters_for(self, pattern: str) -> tuple[tuple[str, float], ...]:
        """A dot in the syllable stands for any letter."""
        known, cost = self._graph.syllables, _SPELT + _UNKNOWN_LETTER * pattern.count(".")
        fitting = filter(regex.compile(pattern).fullmatch, known) if "." in pattern else [pattern]
        return tuple(
            pair for one in fitting if one in known for pair in self._options(one, cost).items()
        )

    def _arcs(self, pieces: Sequence[Piece]) -> Iterator[Arc]:
        for start, first in enumerate(pieces):
            pattern = ""
            for end, piece in enumerate(pieces[start : start + _LONGEST_SYLLABLE], start + 1):
                if piece.sort not in _MAY_SPELL:
                    break
                pattern += piece.plain if piece.sort is Sort.LETTER else "."
                if 2 * pattern.count(".") <= len(pattern) and (options := self._spelt(pattern)):
                    yield Arc(start, end, "", 0, options)
            following = enumerate(pieces[start + 1 : start + 2 + _MOST_FILLERS], start + 2)
            end, second = next(
                (one for one in following if one[1].sort not in _IN_A_WORD), (0, first)
            )
            if end and first.sort is second.sort is Sort.HAN:
                pair = first.plain + second.plain
                if pair[::-1] in self._neighbours:
                    yield Arc(start, end, pair[::-1], _SHUFFLED)
                for meant in (
                    *self._graph.listed("split", pair),
                    *self._graph.listed("learnt", pair),
                ):
                    yield Arc(start, end, meant, _SWAP)

    def _as_written(self, pieces: Sequence[Piece]) -> Iterator[Step]:
        """In the order of their starts. A word may have fillers inside."""
        general, own = word_frequencies(), self._known
        for start, first in enumerate(pieces):
            if first.sort is Sort.LETTER:
                run = next(groupby(pieces[start:], lambda one: one.sort))[1]
                size = len(list(run))
                yield Step(start, start + size, None, 4.5 + min(size, 3) * 0.7)
            elif first.sort is not Sort.HAN:
                yield Step(start, start + 1, None, _AS_WRITTEN[first.sort])
            word, fillers = "", 0.0
            for end, piece in enumerate(
                pieces[start : start + 10 * (first.sort is Sort.HAN)], start + 1
            ):
                if piece.sort is not Sort.HAN:
                    fillers += _inside_a_word(piece)
                    continue
                word += piece.plain
                if len(word) > _LONGEST_WORD or fillers >= NEVER:
                    break
                if (zipf := max(general.get(word, 0), own.get(word, 0))) or end == start + 1:
                    yield Step(start, end, None, BILLION - (zipf or _RARE_CHARACTER) + fillers)

    def _decode(self, clause: str) -> tuple[Guess, ...]:
        if clause[0] == "\u202e":
            shown = clause.strip("\u202e\u202c")[::-1].replace("\u202e", "")
            heat = self._vocabulary.heat.get(shown, 0.0)
            return (Guess(0, len(clause), shown, _SURE, heat, 1.0, "invisible"),) * bool(shown)
        pieces = pieces_of(clause)
        offsets = [0, *accumulate(len(one.text) for one in pieces)]
        kept = list(self._as_written(pieces))
        ahead = [
            step._replace(cost=step.cost + _HEAD_START * (1 + _is_beside_a_filler(pieces, step)))
            if step.end - step.start == 1 and pieces[step.start].sort is Sort.HAN
            else step
            for step in kept
        ]
        unbroken = [one for one in kept if len({p.sort for p in pieces[one.start : one.end]}) == 1]
        path = self._matcher.path(list(map(self._cell, pieces)), self._arcs(pieces), ahead)
        as_written = _AsWritten(unbroken, len(pieces))
        found: list[Guess | None] = []
        for step in path.steps:
            guess = self._guess(step, pieces, as_written)
            if step.word and (guess is None or guess.doubt > 0):
                # Whatever the word is, its characters' dress and fillers are sure to go.
                alone = (Step(at, at + 1, None, 0) for at in range(step.start, step.end))
                found += [self._guess(one, pieces, as_written) for one in alone]
            found.append(guess)
        return tuple(
            one._replace(start=offsets[one.start], end=offsets[one.end]) for one in found if one
        )

    def _guess(self, step: Step, pieces: Sequence[Piece], kept: "_AsWritten") -> Guess | None:
        start, end, word, cost = step
        own, heats = pieces[start:end], self._vocabulary.heat
        written = "".join(one.text for one in own)
        plain = "".join(one.plain for one in own if one.sort is Sort.HAN)
        meant, sorts = word or plain, {one.sort for one in own}
        if sorts == {Sort.FILLER}:
            is_markup = own[0].plain == " " and not written.isspace()
            is_plain = is_markup or is_wrapper(pieces, start)
            return Guess(start, end, "", _SURE * is_plain, _JOINING, float(is_plain), "spacing")
        is_alone = len(meant) == len(own) == 1 and meant != plain
        if not meant or meant == written or (is_alone and not self._is_listed(own[0], meant)):
            return None
        heat = heats.get(meant, 0.0)
        honest = kept.cost(start, end) + _HONEST_FILLER * (Sort.FILLER in sorts)
        if meant == plain and sorts <= {Sort.HAN, Sort.FILLER}:
            return Guess(start, end, meant, _SURE, heat, 1.0, "symbol")
        doubt = cost + _PULL * self._vocabulary.pull(meant) * bool(word) - honest
        # Nearly any single character has a commoner one that sounds like it.
        is_unsure = doubt > -1 or (is_alone and sorts == {Sort.HAN})
        as_written = max(heats.get(plain, 0.0), 0)
        if is_unsure and heat <= as_written:
            return None
        is_styled = any(not one.text.isascii() for one in own if one.sort in _MAY_SPELL)
        is_half_spelt = sorts == {Sort.HAN, Sort.LETTER} and len(own) > len(meant)
        oddness = 1.0 if is_styled or is_half_spelt else 0.7
        kind = "variant" if sorts == {Sort.HAN} else "symbol"
        return Guess(start, end, meant, doubt, heat, oddness, kind)

    def _is_listed(self, piece: Piece, meant: str) -> bool:
        is_typed = piece.sort in (Sort.LETTER, Sort.DIGIT)
        return not is_typed and meant in self._graph.candidates(piece.plain)


def _inside_a_word(piece: Piece) -> float:
    return _IN_A_WORD.get(piece.sort, NEVER)


def _is_beside_a_filler(pieces: Sequence[Piece], step: Step) -> bool:
    return any(one.sort is Sort.FILLER for one in pieces[max(step.start - 1, 0) : step.end + 1])


class _AsWritten:
    """The likeliest ways to part a clause into words, up to each place and from it."""

    def __init__(self, steps: Sequence[Step], size: int) -> None:
        self._before, self._after = [0.0] + [math.inf] * size, [math.inf] * size + [0.0]
        for start, end, _, cost in steps:
            for reached in range(start + 1, end + 1):  # A guess may begin inside a run of letters.
                if reached == end or self._before[reached] == math.inf:
                    self._before[reached] = min(self._before[reached], self._before[start] + cost)
        for start, end, _, cost in reversed(steps):
            self._after[start] = min(self._after[start], self._after[end] + cost)

    def cost(self, start: int, end: int) -> float:
        """What a span adds, which is little if its characters complete the words beside it."""
        return self._before[-1] - self._before[start] - self._after[end]
