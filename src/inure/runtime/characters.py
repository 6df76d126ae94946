"""Asking a masked language model about single characters, whatever runs it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inure.languages.chinese.evidence import UNKNOWN, Answers, Question
from inure.runtime.batching import Ids, padded_ids

_OVERLAP = 16

Pieces = Sequence[str | None]


class SpecialTokens(NamedTuple):
    first: int
    last: int
    mask: int
    unknown: int
    padding: int


class CharacterReader(ABC):
    def __init__(self, special: SpecialTokens, window: int) -> None:
        """`window` is how many pieces it reads at once."""
        self.special, self.window = special, window
        self.token_of = lru_cache(maxsize=50_000)(self._token_of)

    def knows(self, character: str) -> bool:
        return self.token_of(character) != self.special.unknown

    def answer(self, questions: Sequence[Question]) -> list[Answers]:
        answers: list[Answers] = [{} for _ in questions]
        windows = [
            (number, start, pieces, asked)
            for number, question in enumerate(questions)
            for start, pieces, asked in self._windows(question)
        ]
        for batch in self._batches([len(pieces) + 2 for _, _, pieces, _ in windows]):
            chosen = [windows[at] for at in batch]
            places = [
                (row, at - start + 1, number, at)
                for row, (number, start, _, asked) in enumerate(chosen)
                for at in asked
            ]
            where = np.array([place[:2] for place in places], dtype=np.int64)
            found = self.log_probabilities([pieces for _, _, pieces, _ in chosen], where)
            for scores, (*_, number, at) in zip(found, places, strict=True):
                ids = np.array([self.token_of(one) for one in questions[number].asked[at]])
                answers[number][at] = np.where(ids == self.special.unknown, UNKNOWN, scores[ids])
        return answers

    def ids_and_mask(self, rows: Sequence[Pieces]) -> tuple[Ids, Ids]:
        first, last = self.special.first, self.special.last
        framed = [[first, *map(self.token_of, pieces), last] for pieces in rows]
        return padded_ids(framed, self.special.padding)

    @abstractmethod
    def log_probabilities(self, rows: Sequence[Pieces], where: Ids) -> NDArray[np.float32]:
        """Over the vocabulary, for each row and position in `where`."""

    @abstractmethod
    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]: ...

    @abstractmethod
    def _tokens(self, piece: str) -> list[tuple[str, int]]: ...

    def _token_of(self, piece: str | None) -> int:
        """One token a piece: of a Latin word or a number, its first is context enough."""
        if piece is None:
            return self.special.mask
        ids = (number for token, number in self._tokens(piece.lower()[:20]) if token != "▁")
        return next(ids, self.special.unknown)

    def _windows(self, question: Question) -> Iterator[tuple[int, Pieces, list[int]]]:
        """Each place is judged in one window, with context on both of its sides."""
        size = self.window
        margin = 0 if len(question.pieces) <= size else min(_OVERLAP, size // 4)
        for first in range(0, len(question.pieces), size - 2 * margin):
            own = range(first, first + size - 2 * margin)
            if asked := [at for at in own if at in question.asked]:
                start = max(first - margin, 0)
                yield start, question.pieces[start : start + size], asked
