"""The words that the spans of a stretch may be: by the walk, and from their plainest spellings."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import accumulate
from typing import NamedTuple

import regex

from inure.languages.decoding.cells import IN_WORDS, LETTERS, Cell, Sort
from inure.languages.decoding.costs import DISGUISE, Rewrites, Typos
from inure.languages.decoding.honest import Honesty
from inure.languages.decoding.lexicon import Lexicon
from inure.languages.decoding.stretch import Stretch, spans_where
from inure.languages.decoding.typos import Speller, only_lacks_accents
from inure.languages.decoding.walk import Done, Walker
from inure.languages.likeness import upright

_EFFORT, _EFFORT_A_CELL, _MOST_FROM_ONE_START = 7000, 60, 16
_GLUED_RUN, _GLUED_DIGIT, _RESPELT, _AN_UNLISTED_WORD_ONE_BY_ONE = 1.2, 1.7, 1.5, 4.5
_LENIENCE_FOR_LONG_WORDS = 0.3
_ONE_BY_ONE = regex.compile(r"\w(\W|_)\w(?:\1\w){3,}+")
_RUN = regex.compile(r"(.)\1+")


class Proposal(NamedTuple):
    gain: float
    start: int
    end: int
    words: tuple[str, ...]


class Proposer:
    def __init__(
        self, lexicon: Lexicon, honesty: Honesty, rewrites: Rewrites, typos: Typos
    ) -> None:
        self._lexicon, self._honesty = lexicon, honesty
        self._walker = Walker(lexicon, rewrites, typos.doubled)
        self._speller = Speller(lexicon, typos)

    def proposals(self, stretch: Stretch, least: float) -> Iterator[Proposal]:
        """Those that gain `least` or more."""
        yield from self._walked(stretch, least)
        for start, end in _spans_to_spell(stretch):
            to_beat = stretch.to_beat(start, end)
            for words, score in self._spelt(stretch.cells[start:end], to_beat, least):
                if score - to_beat >= least:
                    yield Proposal(score - to_beat, start, end, words)

    def _walked(self, stretch: Stretch, least: float) -> Iterator[Proposal]:
        cells, run_ends = stretch.cells, dict(stretch.runs)
        letters = [0, *accumulate(cell.sort in LETTERS for cell in cells)]
        glued = {
            end - junk[0]: (end, junk[1])
            for start, end in stretch.runs
            if (junk := _junk(cells[start:end][::-1]))
        }
        starts = [
            start
            for start, cell in enumerate(cells)
            if not stretch.is_in_a_word[start - 1] and cell.sort is not Sort.SPACE
            if start in run_ends or cell.options or cell.as_any <= 1.6
            if letters[min(start + 5, len(cells))] > letters[start]
        ]
        # The starts share the effort, so that no text costs much more than its length.
        effort = (_EFFORT + _EFFORT_A_CELL * len(cells)) // max(len(starts), 1)
        for start in starts:
            run_end, found = run_ends.get(start, start), []
            junk = _junk(cells[start:run_end])
            costs = {start: 0.0} | ({start + junk[0]: junk[1]} if junk else {})
            # People do not write a listed string for want of a space.
            is_listed = self._lexicon.zipf(stretch.between(start, run_end).lower()) > 2.5
            floor = stretch.to_beat(start, len(cells)) + least
            may_split = not is_listed or len(stretch.runs) > 1
            for at, ended in self._walker.walk(cells, costs, floor, may_split, effort):
                end, cost = glued.get(at, (at, 0.0))
                if stretch.is_in_a_word[end] or letters[at] == letters[start]:
                    continue
                is_lettered = letters[end] - letters[start] == end - start and not cost
                for words, score in ended:
                    gain = score - cost - stretch.to_beat(start, end)
                    if gain >= least and is_lettered:
                        gain -= self._doubt_of_respelling(stretch.between(start, end), words)
                    if gain >= least and (not cost or len(words[-1]) > 3):
                        found.append(Proposal(gain, start, end, words))
            yield from nlargest(min(effort // 60 + 1, _MOST_FROM_ONE_START), found)

    def _doubt_of_respelling(self, written: str, words: tuple[str, ...]) -> float:
        """People spell by sound only the words that they hide."""
        lexicon, folded = self._lexicon, written.casefold()
        if all(word in lexicon.hidden for word in words) or not lexicon.letters >= set(folded):
            return 0
        return _RESPELT * (_RUN.sub(r"\1", folded) != _RUN.sub(r"\1", "".join(words)))

    def _spelt(self, cells: Sequence[Cell], to_beat: float, least: float) -> Iterator[Done]:
        """The plainest spelling of a span, as it stands and with its typos put right."""
        lexicon = self._lexicon
        is_one_by_one = len(cells) > 8 and all(cell.sort not in IN_WORDS for cell in cells[1::2])
        cells = cells[::2] if is_one_by_one else cells
        sorts, keys = {cell.sort for cell in cells}, "".join(cell.key for cell in cells)
        if (meant := lexicon.learnt.respellings.get(keys, "")) in lexicon.hidden:
            yield Done((meant,), lexicon.hidden[meant] + DISGUISE)
        if (turned := upright(keys)) and lexicon.knows(turned):
            yield Done((turned,), lexicon.priors.get(turned, lexicon.zipf(turned)))
        if not sorts & LETTERS or not all(one.options or one.sort is Sort.DIGIT for one in cells):
            return
        cost, is_plain = (
            sum(one.options[0][1] if one.options else 2 for one in cells),
            sorts == {Sort.LETTER},
        )
        if _has_a_plain_form(cells, sorts) or (is_one_by_one and is_plain):
            plain = "".join(
                str(int(one.key)) if one.sort is Sort.DIGIT else one.plain for one in cells
            )
            doubt = min(cost, 1) + _AN_UNLISTED_WORD_ONE_BY_ONE * is_one_by_one
            yield Done((plain,), self._honesty.of_word(plain) - doubt)
        typed = "".join(cell.plain for cell in cells)
        if (not is_plain or is_one_by_one) and len(typed) > 4 and lexicon.zipf(typed) > 0:
            yield Done((typed,), lexicon.zipf(typed) - cost - 0.5 * len(cells) * is_one_by_one - 1)
        is_foreign = Sort.FOREIGN in sorts and Sort.LETTER not in sorts
        if not 2 < len(typed) < 30 or lexicon.knows(typed) or is_foreign or cost > 0.3 * len(typed):
            return
        # The longer an honest word, the less its letters say for it.
        cost += _LENIENCE_FOR_LONG_WORDS * max(DISGUISE - to_beat, 0) + (not is_plain)
        for word, score in self._speller.corrections(typed, to_beat + cost + least):
            may_be_foreign = Sort.ACCENTED in sorts and word not in lexicon.hidden
            if not may_be_foreign and not only_lacks_accents(typed, word):
                yield Done((word,), score - cost)


def _spans_to_spell(stretch: Stretch) -> list[tuple[int, int]]:
    """Each run, and each row of runs that only signs for letters, or one separator, part."""
    spans, cells = list(stretch.runs), stretch.cells
    if len(spans) > 1:
        for start, end in spans_where(
            [one.sort in IN_WORDS or one.key in "@$!+|" for one in cells]
        ):
            while end > start and cells[end - 1].key in "!|":
                end -= 1
            spans.append((start, end))
        start, end = stretch.runs[0][0], stretch.runs[-1][1]
        if _ONE_BY_ONE.fullmatch(stretch.between(start, end)):
            spans.append((start, end))
    return list(dict.fromkeys(spans))


def _has_a_plain_form(cells: Sequence[Cell], sorts: set[Sort]) -> bool:
    """Whether it is a disguise even if it spells no known word."""
    if not sorts & {Sort.STYLED, Sort.FOREIGN} or not sorts & {Sort.LETTER, Sort.STYLED}:
        return False
    return all(cell.options[0][1] <= 0.3 for cell in cells if cell.sort in LETTERS)


def _junk(cells: Sequence[Cell]) -> tuple[int, float] | None:
    """The length and cost of the digits, or the run of one letter, that begin a run of cells."""
    if len(cells) < 5:
        return None
    if cells[0].sort is Sort.DIGIT:
        digits = next((at for at, cell in enumerate(cells) if cell.sort is not Sort.DIGIT), 0)
        return (digits, _GLUED_DIGIT + 2 * (digits > 1)) if digits else None
    length = next((at for at, cell in enumerate(cells) if cell.key != cells[0].key), 0)
    return (length, _GLUED_RUN * (1 if cells[0].key in "xzq" else 2)) if length > 1 else None
