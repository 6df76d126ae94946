"""The Chinese restorer: the graph proposes, and a dictionary and a language model decide.

A first look at the text as written gives a draft. The cells still in doubt are then masked in the
draft, a few at a time, and judged again.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from inure.languages.chinese.cells import find_cells
from inure.languages.chinese.evidence import Evidence, LanguageModel, Question, Table
from inure.languages.chinese.graph import Graph
from inure.languages.chinese.lattice import general_dictionary
from inure.languages.chinese.ranker import Ranker, shipped_rankers
from inure.languages.chinese.script import in_simplified_set, in_traditional_set, is_han
from inure.text.spans import Edit

_CERTAINTY_WITHOUT_A_SECOND_LOOK = 0.95
_LEAST_CONFIDENCE = 0.45
_MASKED_GROUPS = 2
_NEARBY_CELLS = 40
_EDITED_SHARE_OF_A_DISGUISED_TEXT = 0.1


class ChineseRestorer:
    def __init__(self, graph: Graph, model: LanguageModel) -> None:
        self.graph = graph
        self.model = model

    def edits(self, texts: Sequence[str], suspicion: float = 0.0) -> list[list[Edit]]:
        """`suspicion` is added to the log odds of every swap."""
        first_ranker, second_ranker = (
            one._replace(suspicion=suspicion) for one in shipped_rankers()
        )
        found = [find_cells(text, self.graph) for text in texts]
        evidence = [Evidence(cells, self.graph, self.model) for cells, _ in found]
        second = self.second_look(evidence, self.first_look(evidence), first_ranker)
        decided = [_decide(*each, second_ranker) for each in zip(evidence, second, strict=True)]
        return [
            sorted([*fillers, *edits, *spaces_around_pinyin(text, edits)])
            for text, (_, fillers), edits in zip(texts, found, decided, strict=True)
        ]

    def first_look(self, evidence: Sequence[Evidence]) -> list[dict[int, Table]]:
        answers = self.model.answer([each.question() for each in evidence])
        words = general_dictionary()
        return [each.tables(seen, words) for each, seen in zip(evidence, answers, strict=True)]

    def second_look(
        self, evidence: Sequence[Evidence], first: Sequence[Mapping[int, Table]], ranker: Ranker
    ) -> list[dict[int, Table]]:
        """Wider tables, for the cells that the first look leaves in doubt."""
        drafts = [
            _Draft(each, tables, ranker) for each, tables in zip(evidence, first, strict=True)
        ]
        asked = [(draft, question) for draft in drafts for question in draft.questions()]
        answers = self.model.answer([question for _, question in asked])
        for (draft, _), masked in zip(asked, answers, strict=True):
            for at, scores in masked.items():
                draft.add(at, scores)
        return [draft.wider for draft in drafts]


class _Draft:
    def __init__(self, evidence: Evidence, tables: Mapping[int, Table], ranker: Ranker) -> None:
        self._evidence, self._tables = evidence, tables
        believed = {at: ranker.beliefs(table) for at, table in tables.items()}
        self._doubted = {
            at: one for at, one in believed.items() if one[0] < _CERTAINTY_WITHOUT_A_SECOND_LOOK
        }
        self._pieces = list(evidence.pieces)
        for at, one in self._doubted.items():
            if one.argmax():
                self._pieces[at] = evidence.options[at][one.argmax()]
        self.wider: dict[int, Table] = {}

    def questions(self) -> Iterator[Question]:
        places = list(self._doubted)
        # Neighbours go into different groups, so that each is the other's context.
        is_sparse = (np.diff(places) > 3).all() and len(places) <= 0.15 * len(self._pieces)
        groups = 1 if is_sparse else _MASKED_GROUPS
        for group in filter(None, (set(places[first::groups]) for first in range(groups))):
            pieces = [None if at in group else piece for at, piece in enumerate(self._pieces)]
            yield Question(pieces, {at: self._evidence.options[at] for at in group})

    def add(self, at: int, masked: NDArray[np.float32]) -> None:
        others = [
            1 - one[0]
            for other, one in self._doubted.items()
            if 0 < abs(other - at) <= _NEARBY_CELLS
        ]
        changed = min(sum(others) / min(len(self._pieces), 2 * _NEARBY_CELLS), 0.25) / 0.25
        first_look = np.log(np.maximum(self._doubted[at][1:], 1e-4))
        more = self._evidence.masked_table(at, masked, first_look, changed, max(others, default=0))
        self.wider[at] = np.hstack([self._tables[at], more])


def _decide(evidence: Evidence, tables: Mapping[int, Table], ranker: Ranker) -> list[Edit]:
    swaps: list[Edit] = []
    simplified: list[Edit] = []
    for at, (cell, own) in enumerate(zip(evidence.cells, evidence.own, strict=True)):
        believed = ranker.beliefs(tables[at]) if at in tables else np.array([0.99])
        best = int(believed.argmax())
        if best and believed[best] >= _LEAST_CONFIDENCE:
            meant, confidence = evidence.options[at][best], float(believed[best])
            edit = Edit(cell.start, cell.end, meant, cell.candidates[meant].type, 0, confidence)
            is_a_form = meant == evidence.graph.simplified(cell.text)
            (simplified if is_a_form else swaps).append(edit)
        elif own != cell.text:
            simplified.append(Edit(cell.start, cell.end, own, "variant", 0, float(believed[0])))
    return swaps if _is_honestly_traditional(evidence, len(swaps)) else swaps + simplified


def _is_honestly_traditional(evidence: Evidence, swaps: int) -> bool:
    characters = [cell.text for cell in evidence.cells if cell.form == "character"]
    traditional = sum(evidence.graph.simplified(one) != one for one in characters)
    simplified = sum(in_simplified_set(one) and not in_traditional_set(one) for one in characters)
    is_disguised = swaps > _EDITED_SHARE_OF_A_DISGUISED_TEXT * len(characters)
    return simplified <= 0.1 * traditional and not is_disguised


def spaces_around_pinyin(text: str, edits: Sequence[Edit]) -> Iterator[Edit]:
    """Those that would be left between two characters."""
    spelt = [edit for edit in edits if edit.kind == "to-pinyin"]
    inside = {at: edit.confidence for edit in spelt for at in range(edit.start, edit.end)}
    for at in {place for edit in spelt for place in (edit.start - 1, edit.end)}:
        sides = (at - 1, at + 1)
        is_a_space = 0 < at < len(text) - 1 and text[at] == " "
        if is_a_space and all(side in inside or is_han(text[side]) for side in sides):
            yield Edit(at, at + 1, "", "filler", 0, inside.get(at - 1) or inside[at + 1])
