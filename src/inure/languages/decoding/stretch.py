"""A doubtful stretch of text: its cells, its runs of letters, and its score as written."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, groupby

from inure.languages.decoding.cells import IN_WORDS, NEVER, Alphabet, Sort
from inure.languages.decoding.costs import DISGUISE
from inure.languages.decoding.honest import Honesty, cost_of_symbol
from inure.languages.decoding.lexicon import BILLION, Lexicon
from inure.languages.decoding.writing import has_odd_case

_ODD_CASE, _A_STRAY_CAPITAL, _A_REPEATED_STOP = 5.0, 1.0, 0.1
_MOST_MASKS = 3
_ORDINARY_AT_AN_EDGE = '.,;:?!"()[]{}<>“”„«»¿¡…-–—/&=+%'


class Stretch:
    """Places count cells."""

    def __init__(self, text: str, alphabet: Alphabet, honesty: Honesty, lexicon: Lexicon) -> None:
        self.text = text
        self.cells = alphabet.cells(text)
        self.offsets = [0, *accumulate(len(cell.text) for cell in self.cells)]
        self.is_in_a_word = [cell.sort in IN_WORDS for cell in self.cells] + [False]
        """The last entry serves for the places before and after the stretch."""
        self.runs = spans_where(self.is_in_a_word)
        scores = [0.0] * len(self.cells)
        for start, end in self.runs:
            score = honesty.of_run(self.cells[start:end]) - BILLION
            scores[end - 1] = score - _cost_of_case(self.between(start, end), lexicon)
        if self.runs != [(0, len(self.cells))]:
            self._score_symbols(scores)
        self._totals = [0.0, *accumulate(scores)]

    def between(self, start: int, end: int) -> str:
        return self.text[self.offsets[start] : self.offsets[end]]

    def as_written(self, start: int, end: int) -> float:
        """log10 of the probability of whole runs and symbols."""
        return self._totals[end] - self._totals[start]

    def to_beat(self, start: int, end: int) -> float:
        """The score on the Zipf scale at which a reading gains nothing."""
        return self._totals[end] - self._totals[start] + BILLION + DISGUISE

    def is_cut_at(self, start: int, end: int) -> bool:
        """Whether a sign that is likelier a letter than a gap parts this span from more letters."""
        beside = ((start - 1, start - 2), (end, end + 1))
        return any(
            0 <= other < len(self.cells)
            and self.cells[sign].sort is Sort.SYMBOL
            and self.cells[sign].as_any < 1
            and not self.cells[sign].key.isascii()
            and self.cells[other].sort is not Sort.SPACE
            for sign, other in beside
        )

    def _score_symbols(self, scores: list[float]) -> None:
        cells = self.cells
        is_a_symbol = [cell.sort not in IN_WORDS and cell.sort is not Sort.SPACE for cell in cells]
        uses = Counter(cell.key for cell in cells)
        for start, end in spans_where(is_a_symbol):
            sides = (self.is_in_a_word[start - 1], self.is_in_a_word[end])
            for at, cell in enumerate(cells[start:end], start):
                is_repeated = at > start and cell.key == cells[at - 1].key and cell.key in ".-!?"
                scores[at] = -(_A_REPEATED_STOP if is_repeated else cost_of_symbol(cell, *sides))
                is_a_separator = uses[cell.key] > _MOST_MASKS and (
                    cell.key not in "*#" or 2 * cell.key not in self.text
                )
                if is_a_separator or (not all(sides) and cell.key in _ORDINARY_AT_AN_EDGE):
                    cells[at] = cell._replace(as_any=NEVER)


def spans_where(flags: Sequence[bool]) -> list[tuple[int, int]]:
    spans, at = [], 0
    for flag, group in groupby(flags):
        length = len(list(group))
        if flag:
            spans.append((at, at + length))
        at += length
    return spans


def _cost_of_case(written: str, lexicon: Lexicon) -> float:
    if written[1:].islower():
        return 0
    if has_odd_case(written, lexicon):
        return _ODD_CASE
    return _A_STRAY_CAPITAL * (written[0].islower() and sum(map(str.isupper, written)) == 1)
