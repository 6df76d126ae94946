"""A text as a row of cells, each of which may stand for one Chinese character.

This happens before any tokenising, since a disguise may be unknown to a vocabulary or span
several tokens.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import regex

from inure.languages.chinese.graph import Candidate, Graph
from inure.languages.chinese.lattice import general_dictionary
from inure.languages.chinese.script import HAN, is_han
from inure.languages.chinese.sounds import split_syllables, without_tones
from inure.languages.english.dictionary import attested
from inure.text.addresses import ADDRESS
from inure.text.spans import Edit

Form = Literal["character", "symbol", "pinyin", "split", "fixed"]

# Greek ρ is how pinyin's p gets disguised.
_PIECE = regex.compile(
    r"(?P<marker>\[[A-Z]{3,4}\])|(?P<letters>[[\p{Latin}ρ]--\p{Nl}]+)|(?P<number>\d+)|(?=\S)\X",
    regex.V1,
)
_FILLER = regex.compile(
    rf"(?<={HAN.pattern})[[\p{{P}}\p{{S}}\p{{Z}}\p{{Default_Ignorable_Code_Point}}]]{{1,3}}"
    rf"(?={HAN.pattern})",
    regex.V1,
)
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}+")
_PUNCTUATION_OF_PROSE = regex.compile(r"[，。、；：？！,;:?!“”‘’\"'《》【】（）()\[\]「」…—]")
_INITIALS = ("v", "V", "vx", "VX", "Vx", "wx", "WX")
_MOST_SYLLABLES, _ZIPF_OF_AN_ENGLISH_WORD = 4, 3.0
_GAIN_OF_A_FILLER, _GAIN_OF_A_SPACE, _GAIN_OF_A_SPLIT = 4.5, 7.0, 3.0
_CONTEXT = 3


class Cell(NamedTuple):
    start: int
    end: int
    text: str
    form: Form
    candidates: Mapping[str, Candidate]
    gain: float = 0.0
    """For a split: how much better the words around it read with its halves joined."""


def find_cells(text: str, graph: Graph) -> tuple[list[Cell], list[Edit]]:
    """The cells, and the edits that remove filler from between characters."""
    fillers = list(fillers_in(text, graph))
    skipped = {at for edit in fillers for at in range(edit.start, edit.end)}
    # Chinese has no spaces, so an address would otherwise run on into the sentence.
    addresses = ADDRESS.finditer(HAN.sub(" ", text))
    fixed = {at for address in addresses for at in range(*address.span())}
    cells: list[Cell] = []
    for piece in _PIECE.finditer(text):
        start, end = piece.span()
        if start in skipped:
            continue
        if start in fixed or piece["marker"] or piece["number"]:
            cells.append(Cell(start, end, piece[0], "fixed", {}))
        elif piece["letters"]:
            cells += _letter_cells(text, start, end, graph)
        else:
            cells.append(_single_cell(text, start, end, graph))
    return list(_with_splits_joined(cells, graph)), fillers


def _single_cell(text: str, start: int, end: int, graph: Graph) -> Cell:
    written = text[start]  # Without its variation selector or the like.
    candidates = graph.candidates(written)
    if is_han(written):
        return Cell(start, end, written, "character", candidates)
    is_in_a_number = text[start - 1 : start].isdecimal() and text[end : end + 1].isdecimal()
    if candidates and not is_in_a_number and "\u200d" not in text[start:end]:
        return Cell(start, end, written, "symbol", candidates)
    return Cell(start, end, written, "fixed", {})


def _letter_cells(text: str, start: int, end: int, graph: Graph) -> Iterator[Cell]:
    letters = text[start:end]
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    beside_chinese = is_han(before.rstrip(" ")[-1:]) or is_han(after.lstrip(" ")[:1])
    if beside_chinese and (letters in _INITIALS or graph.listed("learnt", letters)):
        is_learnt = letters not in _INITIALS
        for at, part in enumerate([letters] if is_learnt else letters, start):
            yield Cell(at, at + len(part), part, "symbol", graph.candidates(part))
        return
    syllables = _pinyin_in(letters, graph) if beside_chinese else None
    for syllable in syllables or ():
        stop = start + len(syllable)
        yield Cell(start, stop, text[start:stop], "pinyin", graph.candidates(syllable))
        start = stop
    if not syllables:
        candidates = {} if letters.isascii() else graph.candidates(letters)
        yield Cell(start, end, letters, "symbol" if candidates else "fixed", candidates)


def _pinyin_in(letters: str, graph: Graph) -> list[str] | None:
    """Capitals mark a name or an acronym."""
    if not letters.islower():
        return None
    plain = without_tones(letters).replace("ρ", "p")
    syllables = split_syllables(plain, graph.syllables, _MOST_SYLLABLES)
    if syllables and len(syllables) > 1 and attested().get(letters, 0) >= _ZIPF_OF_AN_ENGLISH_WORD:
        return None
    return syllables


def fillers_in(text: str, graph: Graph) -> Iterator[Edit]:
    gaps = list(_FILLER.finditer(text))
    for at, gap in enumerate(gaps):
        if _INVISIBLE.fullmatch(gap[0]):
            yield Edit(gap.start(), gap.end(), "", "filler", confidence=0.99)
        elif _PUNCTUATION_OF_PROSE.search(gap[0]):
            continue
        elif _is_in_a_chain(gaps, at):
            yield Edit(gap.start(), gap.end(), "", "filler", confidence=0.9)
        else:
            left = [
                graph.simplified(one) for one in text[max(gap.start() - _CONTEXT, 0) : gap.start()]
            ]
            right = [graph.simplified(one) for one in text[gap.end() : gap.end() + _CONTEXT]]
            score = general_dictionary().segmentation_score
            gain = score(left + right) - (score(left) + score(right))
            if gain > (_GAIN_OF_A_SPACE if gap[0].isspace() else _GAIN_OF_A_FILLER):
                yield Edit(gap.start(), gap.end(), "", "filler", confidence=0.8)


def _is_in_a_chain(gaps: Sequence[regex.Match[str]], at: int) -> bool:
    """Whether it is one of three like gaps with single characters between them: 特/大/惊/喜."""
    for first in range(max(at - 2, 0), min(at, len(gaps) - 3) + 1):
        a, b, c = gaps[first : first + 3]
        if a[0] == b[0] == c[0] and b.start() - a.end() == c.start() - b.end() == 1:
            return True
    return False


def _with_splits_joined(cells: Sequence[Cell], graph: Graph) -> Iterator[Cell]:
    at = 0
    while at < len(cells):
        joined = _joined(cells, at, graph) if at + 1 < len(cells) else None
        yield joined or cells[at]
        at += 2 if joined else 1


def _joined(cells: Sequence[Cell], at: int, graph: Graph) -> Cell | None:
    first, second = cells[at : at + 2]
    written = first.text + second.text
    if first.end != second.start or first.form != "character":
        return None
    if not (graph.listed("split", written) or graph.listed("learnt", written)):
        return None
    left = [cell.text for cell in cells[max(at - _CONTEXT, 0) : at]]
    right = [cell.text for cell in cells[at + 2 : at + 2 + _CONTEXT]]
    candidates, score = graph.candidates(written), general_dictionary().segmentation_score
    gain = max(score([*left, meant, *right]) for meant in candidates)
    gain -= score([*left, first.text, second.text, *right])
    if gain < _GAIN_OF_A_SPLIT:
        return None
    return Cell(first.start, second.end, written, "split", candidates, gain)
