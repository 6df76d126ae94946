"""The readings that rival a stretch of text as it is written."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from inure.languages.decoding import shields
from inure.languages.decoding.cells import IN_WORDS, Alphabet, Cell, Sort
from inure.languages.decoding.costs import cheapest, shipped_costs
from inure.languages.decoding.gaps import doubt_of_joining, doubt_of_making_up, gain_of_splitting
from inure.languages.decoding.honest import Honesty
from inure.languages.decoding.lexicon import Lexicon
from inure.languages.decoding.proposals import Proposer
from inure.languages.decoding.stretch import Stretch, spans_where
from inure.languages.decoding.typos import only_lacks_accents
from inure.languages.decoding.writing import has_odd_case, with_markup, written_like

Words = tuple[str, ...]

_MOST_RIVALS, _MOST_BEHIND_THE_BEST = 6, 3.5
_INEXACT, _A_SPLIT_WITH_ACCENTS, _A_PIECE = 2.5, 3.0, 8.0
_A_LETTER_OF_A_LONG_WORD = 0.25
"""Few strings come near a long word by chance."""
_CHUNK, _NO_LETTER = regex.compile(r"\S+"), regex.compile(r"\P{L}")
_CALL = regex.compile(r"\w\w\[\d|\w\(\)$")
_PART_OF_AN_IDENTIFIER = regex.compile(r"[\w@#$]")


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
        self.alphabet = Alphabet(lexicon, rewrites)
        self._lexicon, self._honesty = lexicon, Honesty(lexicon)
        self._proposer = Proposer(lexicon, self._honesty, rewrites, costs.typos)

    def rivals(self, text: str, least: float) -> tuple[Rival, ...]:
        """Those that gain `least` or more."""
        stretch = Stretch(text, self.alphabet, self._honesty, self._lexicon)
        by_span: dict[tuple[int, int], dict[Words, float]] = defaultdict(dict)
        for gain, start, end, words in sorted(self._proposer.proposals(stretch, least)):
            by_span[start, end][words] = gain
        found = [
            rival
            for span, gains in by_span.items()
            for rival in self._best(stretch, *span, gains)
            if rival.gain >= least
        ]
        return tuple(self._shielded(text, found)) if found else ()

    def _best(
        self, stretch: Stretch, start: int, end: int, gains: Mapping[Words, float]
    ) -> Iterator[Rival]:
        gains = self._with_exact_ones_ahead(stretch.cells[start:end], gains)
        ranked = sorted(gains, key=lambda words: (-gains[words], words))[:_MOST_RIVALS]
        worse_splits = [words for words in ranked if len(words) > 1][1:]
        most = math.inf
        for words in ranked:
            behind = gains[ranked[0]] - gains[words]
            if behind > _MOST_BEHIND_THE_BEST or words in worse_splits:
                continue
            if rival := self._rival(stretch, start, end, words, min(gains[words], most - behind)):
                yield rival
                # What takes from a split's gain should not let a worse reading overtake it.
                if len(words) > 1 and not behind and rival.gain > 0:
                    most = rival.gain

    def _with_exact_ones_ahead(
        self, cells: Sequence[Cell], gains: Mapping[Words, float]
    ) -> Mapping[Words, float]:
        """Where look-alikes spell a word letter for letter, a likelier word is hardly meant."""
        if len(gains) == 1 or all(cell.sort is Sort.LETTER for cell in cells):
            return gains
        exact = {
            words
            for words in gains
            if len(words) == 1 and len(words[0]) == len(cells) and self._lexicon.knows(words[0])
            if all(cell.may_be(letter, 0.8) for cell, letter in zip(cells, words[0], strict=True))
        }
        return {
            one: gain - _INEXACT * bool(exact and one not in exact) for one, gain in gains.items()
        }

    def _rival(
        self, stretch: Stretch, start: int, end: int, words: Words, gain: float
    ) -> Rival | None:
        lexicon, cells, written = (
            self._lexicon,
            stretch.cells[start:end],
            stretch.between(start, end),
        )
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
            gain -= _A_SPLIT_WITH_ACCENTS * (Sort.ACCENTED in sorts)
        elif is_plain and words[0] in lexicon.hidden:
            gain += _A_LETTER_OF_A_LONG_WORD * max(min(len(words[0]), len(folded)) - 5, 0)
        if not sorts <= IN_WORDS:
            runs = [(start + a, start + b) for a, b in spans_where(stretch.is_in_a_word[start:end])]
            gaps = [stretch.between(left[1], right[0]) for left, right in pairwise(runs)]
            gain -= doubt_of_joining([stretch.between(*run) for run in runs], gaps, words, lexicon)
            gain -= doubt_of_making_up(cells, words, lexicon)
        gain -= _A_PIECE * stretch.is_cut_at(start, end)
        unknown = sum(
            not (cell.options or cell.key.isascii()) and cell.as_any < 1 for cell in cells
        )
        if 4 * unknown > 3 * len(cells):
            return None
        text, offsets = written_like(written, words, lexicon), stretch.offsets
        first, last = with_markup(stretch.text, offsets[start], offsets[end], len(text))
        gain -= stretch.as_written(bisect_left(offsets, first), start)
        gain -= stretch.as_written(end, bisect_left(offsets, last))
        manner = Manner.PLAIN if is_plain else Manner.BLATANT
        # A word of another script is a disguise only if its letters look the part.
        is_unlike = sorts == {Sort.FOREIGN} and any(
            cell.options and not any(map(cell.may_be, words[0])) for cell in cells
        )
        manner = Manner.SHIELDED if is_unlike or 2 * unknown > len(cells) else manner
        return Rival(first, last, text, gain, manner) if text != written else None

    def _shielded(self, text: str, rivals: list[Rival]) -> Iterator[Rival]:
        """A part of an identifier is no word. Nor is one beside digits that nothing explains."""
        explained = {at for one in rivals if one.gain > 0 for at in range(one.start, one.end)}
        chunks = [found.span() for found in _CHUNK.finditer(text)]
        rivals.sort(key=lambda one: one[:4])
        for number, own in groupby(rivals, lambda one: bisect_left(chunks, (one.start + 1,)) - 1):
            first, last = chunks[number]
            chunk = text[first:last]
            digits = (at for at, one in enumerate(chunk, first) if one.isdecimal())
            has_idle_digits = not chunk.isalnum() and not explained.issuperset(digits)
            is_code = has_idle_digits or shields.looks_like_code(chunk, self._lexicon)
            is_an_address = shields.is_an_address(chunk)
            for rival in own:
                is_shielded = is_an_address or (
                    is_code and not self._is_all(rival, text, first, last)
                )
                if is_shielded and text[rival.start : rival.end].isascii() and rival.end <= last:
                    rival = rival._replace(manner=Manner.SHIELDED)
                yield rival

    def _is_all(self, rival: Rival, text: str, first: int, last: int) -> bool:
        """Whether a whole chunk is a word that people hide, or one with its letters apart."""
        before = text[max(first, rival.start - 9) : rival.start]
        after = text[rival.end : min(last, rival.end + 9)]
        if _PART_OF_AN_IDENTIFIER.search(before) or any(map(str.isalnum, after)):
            return False
        lexicon, word = self._lexicon, rival.text.casefold()
        cells = self.alphabet.cells(written := text[rival.start : rival.end].casefold())
        if _CALL.search(written):
            return False
        if written[0] in "@#$":
            is_spelt = len(word) == len(cells) and all(map(Cell.may_be, cells, word))
            if written[0] == "$" and word in lexicon.hidden:
                return True
            return is_spelt and (
                word in lexicon.hidden or lexicon.zipf(word) > lexicon.zipf(written[1:]) + 1.2
            )
        letters = "".join(cell.key for cell in cells if cell.sort in IN_WORDS)
        pieces = _NO_LETTER.split(written)
        is_masked = len(cells) == len(word) and not any(
            lexicon.knows(one) for one in pieces if one[2:]
        )
        return (
            word in lexicon.hidden
            or word == letters
            or (is_masked and len(word) > 4 and len(pieces) == 2 and letters.isalpha())
        )
