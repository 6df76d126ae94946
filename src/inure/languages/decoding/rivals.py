"""The readings that rival a stretch of text as it is written."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import regex

from inure.languages.decoding import shields
from inure.languages.decoding.cells import IN_WORDS, LETTERS, NEVER, Alphabet, Cell, Sort
from inure.languages.decoding.costs import DISGUISE, cheapest, shipped_costs
from inure.languages.decoding.gaps import doubt_of_joining, doubt_of_making_up, gain_of_splitting
from inure.languages.decoding.honest import Honesty, cost_of_symbol
from inure.languages.decoding.lexicon import BILLION, Lexicon
from inure.languages.decoding.typos import Speller, only_lacks_accents
from inure.languages.decoding.walk import Done, Walker
from inure.languages.decoding.writing import has_odd_case, with_markup, written_like
from inure.languages.likeness import upright

_MOST_RIVALS, _MOST_BEHIND_THE_BEST = 6, 3.5
_GLUED_RUN, _GLUED_DIGIT = 1.2, 1.7
_ODD_CASE, _RESPELT, _INEXACT, _A_STRAY_CAPITAL = 5.0, 1.5, 2.5, 1.0
_A_LETTER_OF_A_LONG_WORD = 0.25
"""Few strings come near a long word by chance."""
_LENIENCE_FOR_LONG_WORDS = 0.3
_PART_OF_AN_IDENTIFIER = regex.compile(r"[\w@#$]")
_ORDINARY_AT_AN_EDGE = '.,;:?!"()[]{}<>“”„«»¿¡…-–—/&=+%'
_RUN = regex.compile(r"(.)\1+")
_ONE_BY_ONE = regex.compile(r"\w(\W|_)\w(?:\1\w){3,}")


class Manner(Enum):
    PLAIN = auto()
    """What is written could be a name or a foreign word."""
    BLATANT = auto()
    SHIELDED = auto()
    """It is offered as a reading, and never put in."""


class Rival(NamedTuple):
    start: int
    end: int
    text: str
    gain: float
    """How many powers of ten likelier it is than what is written."""
    manner: Manner


class Finder:
    def __init__(self, lexicon: Lexicon) -> None:
        costs, language = shipped_costs(), lexicon.language
        learnt = (costs.rewrites.get(language.code, {}), lexicon.learnt.rewrites)
        rewrites = cheapest(language.rewrites(), *learnt)
        self.lexicon, self.alphabet = lexicon, Alphabet(lexicon, rewrites)
        self.walker = Walker(lexicon, rewrites, costs.typos.doubled)
        self.speller, self.honesty = Speller(lexicon, costs.typos), Honesty(lexicon)

    def rivals(self, text: str, least: float) -> tuple[Rival, ...]:
        """Those that gain `least` or more."""
        return _Stretch(self, text, least).rivals()


class _Stretch:
    def __init__(self, finder: Finder, text: str, least: float) -> None:
        self._finder, self._lexicon, self._text, self._least = finder, finder.lexicon, text, least
        self._cells = cells = finder.alphabet.cells(text)
        self._offsets = [0, *accumulate(len(cell.text) for cell in cells)]
        self._is_in_a_word = [cell.sort in IN_WORDS for cell in cells] + [False]
        self._runs = _spans_where(self._is_in_a_word)
        self._chunks = _spans_where([cell.sort is not Sort.SPACE for cell in cells])
        self._as_written = self._scores_as_written()

    def rivals(self) -> tuple[Rival, ...]:
        best: dict[tuple[int, int], dict[tuple[str, ...], float]] = {}
        for start, end, (words, score) in self._proposals():
            gain = score - BILLION - DISGUISE - self._as_written[end] + self._as_written[start]
            if gain >= self._least:
                gains = best.setdefault((start, end), {})
                gains[words] = max(gain, gains.get(words, gain))
        found = []
        for (start, end), gains in best.items():
            gains = self._with_exact_ones_ahead(self._cells[start:end], gains)
            ranked = sorted(gains.items(), key=lambda item: (-item[1], item[0]))[:_MOST_RIVALS]
            worse_splits = [one for one in ranked if len(one[0]) > 1][1:]
            least = ranked[0][1] - _MOST_BEHIND_THE_BEST
            close = (one for one in ranked if one[1] >= least and one not in worse_splits)
            most = math.inf
            for words, gain in close:
                # What takes from a split's gain should not let a worse reading overtake it.
                if rival := self._rival(start, end, words, min(gain, most + gain - ranked[0][1])):
                    found.append(rival)
                    if len(words) > 1 and gain == ranked[0][1] and rival.gain > 0:
                        most = rival.gain
        return tuple(self._shielded(found)) if found else ()

    def _with_exact_ones_ahead(
        self, cells: Sequence[Cell], gains: dict[tuple[str, ...], float]
    ) -> dict[tuple[str, ...], float]:
        """Where look-alikes spell a word letter for letter, a likelier word is hardly meant."""
        exact = {
            words
            for words in gains
            if len(words) == 1 and len(words[0]) == len(cells) and self._lexicon.knows(words[0])
            if all(cell.may_be(letter, 0.8) for cell, letter in zip(cells, words[0], strict=True))
        }
        if not exact or all(cell.sort is Sort.LETTER for cell in cells):
            return gains
        return {words: gain - _INEXACT * (words not in exact) for words, gain in gains.items()}

    def _scores_as_written(self) -> list[float]:
        """Summed from the beginning. A run's score counts at its end."""
        cells, scores = self._cells, [0.0] * len(self._cells)
        for start, end in self._runs:
            scores[end - 1] = self._finder.honesty.of_run(cells[start:end]) - BILLION
            written = self._between(start, end)
            if has_odd_case(written, self._lexicon):
                scores[end - 1] -= _ODD_CASE
            elif written[0].islower() and sum(map(str.isupper, written)) == 1:
                scores[end - 1] -= _A_STRAY_CAPITAL
        if len(self._runs) != 1 or self._runs[0] != (0, len(cells)):
            is_symbol = [
                cell.sort not in IN_WORDS and cell.sort is not Sort.SPACE for cell in cells
            ]
            for start, end in _spans_where(is_symbol):
                sides = (self._is_in_a_word[start - 1], self._is_in_a_word[end])
                for at in range(start, end):
                    scores[at] = -cost_of_symbol(cells[at], *sides)
                    if not all(sides) and cells[at].key in _ORDINARY_AT_AN_EDGE:
                        cells[at] = cells[at]._replace(as_any=NEVER)
                    if (
                        at > start
                        and cells[at].key == cells[at - 1].key
                        and cells[at].key in ".-!?"
                    ):
                        scores[at] = -0.1
        return [0.0, *accumulate(scores)]

    def _proposals(self) -> Iterator[tuple[int, int, Done]]:
        cells, run_ends = self._cells, dict(self._runs)
        letters = [0, *accumulate(cell.sort in LETTERS for cell in cells)]
        glued = {at: (end, cost) for run in self._runs for at, end, cost in self._glued_on(*run)}
        for start, cell in enumerate(cells):
            has_a_letter_near = letters[min(start + 5, len(cells))] > letters[start]
            if self._is_in_a_word[start - 1] or cell.sort is Sort.SPACE or not has_a_letter_near:
                continue
            if start not in run_ends and not cell.options and cell.as_any > 1.6:
                continue
            least = (
                self._as_written[-1] - self._as_written[start] + BILLION + DISGUISE + self._least
            )
            starts = {start: 0.0} | self._glued_before(start, run_ends.get(start, start))
            # People do not write a listed string for want of a space.
            may_split = (
                self._lexicon.zipf(self._between(start, run_ends.get(start, start)).lower()) < 2.5
            )
            for at, ended in self._finder.walker.walk(
                cells, starts, least, may_split or len(self._runs) > 1
            ):
                end, cost = glued.get(at, (at, 0.0))
                if not self._is_in_a_word[end] and letters[at] > letters[start]:
                    is_lettered = letters[end] - letters[start] == end - start and not cost
                    for words, score in ended:
                        doubt = cost + (
                            is_lettered and self._doubt_of_respelling(start, end, words)
                        )
                        if not cost or len(words[-1]) > 3:
                            yield start, end, Done(words, score - doubt)
        for start, end in self._spans_to_spell():
            yield from ((start, end, done) for done in self._spelt(start, end))

    def _doubt_of_respelling(self, start: int, end: int, words: tuple[str, ...]) -> float:
        """People spell by sound only the words that they hide."""
        written = self._between(start, end).casefold()
        if all(word in self._lexicon.hidden for word in words) or not self._lexicon.letters >= set(
            written
        ):
            return 0
        is_stretched = _RUN.sub(r"\1", written) == _RUN.sub(r"\1", "".join(words))
        return 0 if is_stretched else _RESPELT

    def _glued_on(self, start: int, end: int) -> Iterator[tuple[int, int, float]]:
        """Where a word may end before the junk at a run's end."""
        if end - start > 4 and (junk := _junk(self._cells[start:end][::-1])):
            yield end - junk[0], end, junk[1]

    def _glued_before(self, start: int, end: int) -> dict[int, float]:
        junk = _junk(self._cells[start:end]) if end - start > 4 else None
        return {start + junk[0]: junk[1]} if junk else {}

    def _spans_to_spell(self) -> list[tuple[int, int]]:
        """Each run, and each row of runs that only signs for letters, or one separator, part."""
        spans, cells = list(self._runs), self._cells
        if len(self._runs) > 1:
            is_lettered = [cell.sort in IN_WORDS or cell.key in "@$!+|" for cell in cells]
            for start, end in _spans_where(is_lettered):
                while end > start and cells[end - 1].key in "!|":
                    end -= 1
                spans.append((start, end))
            start, end = self._runs[0][0], self._runs[-1][1]
            if _ONE_BY_ONE.fullmatch(self._between(start, end)):
                spans.append((start, end))
        return list(dict.fromkeys(spans))

    def _spelt(self, start: int, end: int) -> Iterator[Done]:
        """The plainest spelling of a span, as it stands and with its typos put right."""
        cells, lexicon = self._cells[start:end], self._lexicon
        is_one_by_one = len(cells) > 8 and all(cell.sort not in IN_WORDS for cell in cells[1::2])
        cells = cells[::2] if is_one_by_one else cells
        sorts = {cell.sort for cell in cells}
        if (turned := upright("".join(cell.key for cell in cells))) and lexicon.knows(turned):
            yield Done((turned,), lexicon.priors.get(turned, lexicon.zipf(turned)))
        if not sorts & LETTERS or not all(
            cell.options or cell.sort is Sort.DIGIT for cell in cells
        ):
            return
        cost = sum(cell.options[0][1] if cell.options else 2 for cell in cells)
        if self._has_a_plain_form(cells, sorts) or (is_one_by_one and sorts == {Sort.LETTER}):
            plain = "".join(_plain_form(cell) for cell in cells)
            yield Done(
                (plain,), self._finder.honesty.of_word(plain) - min(cost, 1) - 4.5 * is_one_by_one
            )
        typed = "".join(cell.plain for cell in cells)
        if (
            (sorts != {Sort.LETTER} or is_one_by_one)
            and len(typed) > 4
            and lexicon.zipf(typed) > 1.5
        ):
            yield Done((typed,), lexicon.zipf(typed) - cost - 0.5 * len(cells) * is_one_by_one - 1)
        is_foreign = Sort.FOREIGN in sorts and Sort.LETTER not in sorts
        if not 2 < len(typed) < 30 or lexicon.knows(typed) or is_foreign or cost > 0.3 * len(typed):
            return
        written = self._as_written[end] - self._as_written[start] + BILLION
        # The longer an honest word, the less its letters say for it.
        cost += _LENIENCE_FOR_LONG_WORDS * max(-written, 0) + (sorts != {Sort.LETTER})
        least = written + DISGUISE + cost + self._least
        for word, score in self._finder.speller.corrections(typed, least):
            if not only_lacks_accents(typed, word) and (
                Sort.ACCENTED not in sorts or word in lexicon.hidden
            ):
                yield Done((word,), score - cost)

    def _has_a_plain_form(self, cells: Sequence[Cell], sorts: set[Sort]) -> bool:
        """Whether it is a disguise even if it spells no known word."""
        if not sorts & {Sort.STYLED, Sort.FOREIGN} or not sorts & {Sort.LETTER, Sort.STYLED}:
            return False
        return all(cell.options[0][1] <= 0.3 for cell in cells if cell.sort in LETTERS)

    def _rival(self, start: int, end: int, words: tuple[str, ...], gain: float) -> Rival | None:
        lexicon, cells, written = self._lexicon, self._cells[start:end], self._between(start, end)
        sorts, folded = {cell.sort for cell in cells}, written.casefold()
        is_plain = sorts <= {Sort.LETTER, Sort.ACCENTED}
        if sorts == {Sort.LETTER} and lexicon.knows(folded):
            if words != (folded,) or not has_odd_case(written, lexicon):
                return None
            is_plain = False
        elif words == (folded,) or only_lacks_accents(folded, words[0]):
            return None
        if len(words) > 1 and (is_plain or len(folded) < 3 * len(words)):
            gain = min(gain, gain_of_splitting(written, words, lexicon))
            gain -= 3.0 * (Sort.ACCENTED in sorts)
        elif is_plain and words[0] in lexicon.hidden:
            gain += _A_LETTER_OF_A_LONG_WORD * max(min(len(words[0]), len(folded)) - 5, 0)
        if not sorts <= IN_WORDS:
            runs = [(start + a, start + b) for a, b in _spans_where(self._is_in_a_word[start:end])]
            gaps = [self._between(left[1], right[0]) for left, right in pairwise(runs)]
            gain -= doubt_of_joining([self._between(*run) for run in runs], gaps, words, lexicon)
            gain -= doubt_of_making_up(cells, words, lexicon)
        text = written_like(written, words, lexicon)
        first, last = with_markup(self._text, self._offsets[start], self._offsets[end], len(text))
        gain -= self._as_written[bisect_left(self._offsets, last)] - self._as_written[end]
        gain -= self._as_written[start] - self._as_written[bisect_left(self._offsets, first)]
        if gain < self._least or text == written:
            return None
        return Rival(first, last, text, gain, Manner.PLAIN if is_plain else Manner.BLATANT)

    def _shielded(self, rivals: list[Rival]) -> Iterator[Rival]:
        """A part of an identifier is no word. Nor is one beside digits that nothing explains."""
        explained = {at for one in rivals if one.gain > 0 for at in range(one.start, one.end)}
        chunks = [(self._offsets[start], self._offsets[end]) for start, end in self._chunks]
        by_chunk = groupby(sorted(rivals), lambda one: bisect_left(chunks, (one.start + 1,)) - 1)
        for number, own in by_chunk:
            first, last = chunks[number]
            chunk = self._text[first:last]
            digits = (at for at, one in enumerate(chunk, first) if one.isdecimal())
            is_code = shields.looks_like_code(chunk, self._lexicon) or (
                not chunk.isalnum() and not explained.issuperset(digits)
            )
            is_an_address = shields.is_an_address(chunk)
            for rival in own:
                is_open = not self._text[rival.start : rival.end].isascii() or rival.end > last
                if is_open or not (
                    is_an_address or (is_code and not self._is_all(rival, first, last))
                ):
                    yield rival
                else:
                    yield rival._replace(manner=Manner.SHIELDED)

    def _is_all(self, rival: Rival, first: int, last: int) -> bool:
        """Whether a whole chunk is a word that people hide, or one with its letters apart."""
        before, after = (
            self._text[max(first, rival.start - 9) : rival.start],
            self._text[rival.end : last][:9],
        )
        word, written = rival.text.casefold(), self._text[rival.start : rival.end].casefold()
        if _PART_OF_AN_IDENTIFIER.search(before) or any(map(str.isalnum, after)):
            return False
        cells = self._finder.alphabet.cells(written)
        if written[0] in "@#":
            is_spelt = len(word) == len(cells) and all(map(Cell.may_be, cells, word))
            return is_spelt and (
                word in self._lexicon.hidden or not self._lexicon.knows(written[1:])
            )
        letters = "".join(cell.key for cell in cells if cell.sort in IN_WORDS)
        return word in self._lexicon.hidden or word == letters

    def _between(self, start: int, end: int) -> str:
        return self._text[self._offsets[start] : self._offsets[end]]


def _spans_where(flags: Sequence[bool]) -> list[tuple[int, int]]:
    spans, at = [], 0
    for flag, group in groupby(flags):
        length = len(list(group))
        if flag:
            spans.append((at, at + length))
        at += length
    return spans


def _junk(cells: Sequence[Cell]) -> tuple[int, float] | None:
    """The length and cost of a digit, or a run of one character, that begins these cells."""
    length = next((at for at, cell in enumerate(cells) if cell.key != cells[0].key), 0)
    if length > 1 and cells[0].sort is Sort.LETTER:
        return length, _GLUED_RUN if cells[0].key in "xzq" else 2 * _GLUED_RUN
    digits = next((at for at, cell in enumerate(cells) if cell.sort is not Sort.DIGIT), 0)
    return (digits, _GLUED_DIGIT + 2 * (digits > 1)) if digits else None


def _plain_form(cell: Cell) -> str:
    return str(int(cell.key)) if cell.sort is Sort.DIGIT else cell.plain
