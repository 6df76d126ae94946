"""The evidence for and against each reading of a cell, as a table with a column for each clue."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from inure.languages.chinese.cells import Cell
from inure.languages.chinese.graph import TYPES, Graph
from inure.languages.chinese.lattice import Dictionary
from inure.languages.chinese.script import in_simplified_set, is_han
from inure.languages.chinese.vocabulary import SURNAMES
from inure.languages.english.dictionary import attested

Table = NDArray[np.float64]
Answers = dict[int, NDArray[np.float32]]
"""For each place asked about, the log-probability of each character."""
UNKNOWN = -20.0
"""The answer for a character that the language model has no token for."""

_COST_OF_A_SWAP = 2.0
_NOT_A_CHARACTER = "\0"


class Question(NamedTuple):
    pieces: Sequence[str | None]
    """A piece for each cell. None is a gap."""
    asked: Mapping[int, Sequence[str]]


class LanguageModel(Protocol):
    def knows(self, character: str) -> bool: ...

    def answer(self, questions: Sequence[Question]) -> list[Answers]: ...


class Evidence:
    """One text's cells. In `options`, a cell's own reading comes first and its rivals follow."""

    def __init__(self, cells: Sequence[Cell], graph: Graph, model: LanguageModel) -> None:
        self.cells = cells
        self.graph = graph
        # A few traditional forms are simplified characters too, as 乾 is in 乾隆.
        self.own = [
            cell.text if in_simplified_set(cell.text) else graph.simplified(cell.text)
            for cell in cells
        ]
        self.options = {
            at: [own, *rivals]
            for at, (cell, own) in enumerate(zip(cells, self.own, strict=True))
            if (rivals := [meant for meant in cell.candidates if meant != own])
        }
        self.pieces = [
            None if at in self.options and is_gap(cells[at], own, model) else own
            for at, own in enumerate(self.own)
        ]

    def question(self) -> Question:
        return Question(self.pieces, self.options)

    def tables(self, seen: Answers, dictionary: Dictionary) -> dict[int, Table]:
        """A row for each rival and a column for each clue, from the unmasked text."""
        words = dictionary.best_scores([self._costs(at) for at in range(len(self.cells))])
        characters = [cell.text for cell in self.cells if cell.form == "character"]
        odd = sum(
            not in_simplified_set(one) and not self.graph.frequency(self.graph.simplified(one))
            for one in characters
        )
        oddness = min(odd / (len(characters) + 4), 0.15) / 0.15
        return {at: self._table(at, words[at], seen[at], oddness) for at in self.options}

    def masked_table(
        self, at: int, masked: NDArray[np.float32], first: Table, changed: float, worst: float
    ) -> Table:
        """Further columns, once the language model has seen a gap at `at`."""
        own = 0.0 if self.pieces[at] is None else masked[0]
        rivals = np.maximum(masked[1:], -16)
        return _columns(
            masked=rivals,
            own_masked=own,
            behind_when_masked=rivals - rivals.max(),
            first_look=first,
            changed_text=changed,
            worst_other_doubt=worst,
        )

    def _costs(self, at: int) -> dict[str, float]:
        costs = {
            meant: _COST_OF_A_SWAP - math.log(candidate.weight)
            for meant, candidate in self.cells[at].candidates.items()
        }
        return costs | {self._as_character(at): 0.0}

    def _as_character(self, at: int) -> str:
        return self.own[at] if is_han(self.own[at]) else _NOT_A_CHARACTER

    def _table(
        self, at: int, words: Mapping[str, float], seen: NDArray[np.float32], oddness: float
    ) -> Table:
        cell, (own, *rivals) = self.cells[at], self.options[at]
        candidates = [cell.candidates[meant] for meant in rivals]
        is_a_gap = self.pieces[at] is None
        gains = np.clip([words[meant] - words[self._as_character(at)] for meant in rivals], -10, 18)
        # A user's own pairs count as much as the surest edge of the shipped graph.
        edges = {
            f"{type} edge": [
                max(one.weights.get(type, 0), one.weights.get("learnt", 0) * (type == "variant"))
                for one in candidates
            ]
            for type in TYPES
            if type != "learnt"
        }
        frequency = self.graph.frequency(own)
        own_seen = 0.0 if is_a_gap else float(seen[0])
        rivals_seen = np.maximum(seen[1:], -16)
        return _columns(
            **{form: cell.form == form for form in ("character", "symbol", "pinyin", "split")},
            unknown=is_a_gap and cell.form == "character",
            **edges,
            log_weight=np.log([one.weight for one in candidates]),
            word_gain=gains,
            positive_word_gain=np.maximum(gains, 0),
            split_gain=min(cell.gain, 15),
            own_frequency=frequency,
            own_rarity=cell.form == "character" and not frequency,
            frequency=[self.graph.frequency(meant) for meant in rivals],
            english_word=max(attested().get(cell.text, 0) - 4, 0) if cell.form == "pinyin" else 0,
            name=cell.form == "character" and self._follows_a_surname(at),
            odd_text=oddness,
            seen=rivals_seen * (not is_a_gap),
            own_seen=own_seen,
            own_doubt=0.0 if is_a_gap else math.log(1e-4 + 1 - math.exp(own_seen)),
            seen_in_a_gap=rivals_seen * is_a_gap,
            surname=own in SURNAMES,
            first_cell=at == 0,
            longer_spelling=cell.form == "pinyin" and self._is_beside_pinyin(at),
            behind_in_words=gains - gains.max(),
            behind_when_seen=rivals_seen - rivals_seen.max(),
        )

    def _is_beside_pinyin(self, at: int) -> bool:
        return sum(cell.form == "pinyin" for cell in self.cells[max(at - 1, 0) : at + 2]) > 1

    def _follows_a_surname(self, at: int) -> bool:
        return any(own in SURNAMES for own in self.own[max(at - 2, 0) : at])


def is_gap(cell: Cell, own: str, model: LanguageModel) -> bool:
    """Whether the language model can make nothing of a cell as it is written."""
    return cell.form in ("pinyin", "split") or not model.knows(own)


def _columns(**clues: object) -> Table:
    """The ranker's weights follow the order of `clues`."""
    return np.column_stack(np.broadcast_arrays(*clues.values())).astype(float)  # type: ignore[arg-type]
