"""For each token that is a whole word, the tokens that may stand in its place."""

from itertools import filterfalse
from typing import Any

import torch
from torch.nn.functional import normalize

from inure.languages.english.dictionary import dictionary
from inure.languages.english.sense import fitting_words
from inure.languages.english.synonyms import synonyms_of
from inure.languages.english.words import STOP_WORDS, is_fragment

NEAR_WORDS = 16
_NEIGHBOURS_FOR_A_PLACE = 3
"""Most neighbours have another part of speech or sentiment."""


class NearWords:
    def __init__(self, tokenizer: Any, vectors: torch.Tensor, count: int) -> None:
        """`vectors` has a row for each token, and must not change."""
        ids = range(len(vectors))
        written = [one.strip() for one in tokenizer.batch_decode([[id] for id in ids])]
        again = tokenizer([f" {one}" for one in written], add_special_tokens=False)["input_ids"]
        self._word_of = {
            id: written[id] for id in ids if written[id].isalpha() and again[id] == [id]
        }
        self._id_of = {word: id for id, word in self._word_of.items()}
        is_piece = [written[id].lstrip("#").isalpha() and id not in self._word_of for id in ids]
        self._is_piece = torch.tensor(is_piece, device=vectors.device)
        self._words = torch.tensor([*self._word_of], dtype=torch.long, device=vectors.device)
        self._vectors, self._count = vectors, count
        self._directions = normalize(vectors[self._words], dim=-1)
        self._found: dict[int, list[int]] = {}

    def english_words(self) -> list[int]:
        return [id for id, word in self._word_of.items() if word.lower() in dictionary()]

    def of(self, ids: list[int]) -> torch.Tensor:
        """A row for each token: itself, its near words, and itself again as filling."""
        self._find([id for id in dict.fromkeys(ids) if id not in self._found])
        return self._words.new_tensor([self._found[id] for id in ids])

    def options(self, ids: torch.Tensor, editable: torch.Tensor) -> torch.Tensor:
        """As `of`, for the editable tokens of a batch of texts."""
        options = self.of(ids[editable].tolist())
        # The first piece of a longer word may look like a word.
        goes_on = self._is_piece[ids.where(editable, 0)].logical_and(editable).roll(-1, dims=1)
        goes_on[:, -1] = False
        return options.where(~goes_on[editable][:, None], options[:, :1])

    def _find(self, ids: list[int]) -> None:
        most = min(_NEIGHBOURS_FOR_A_PLACE * self._count, len(self._words))
        nearest = self._words[(self._vectors[ids] @ self._directions.T).topk(most).indices]
        for id, neighbours in zip(ids, nearest.tolist(), strict=True):
            others = self._substitutes(self._word_of[id], neighbours) if id in self._word_of else []
            self._found[id] = [id, *others, *[id] * self._count][: self._count + 1]

    def _substitutes(self, word: str, neighbours: list[int]) -> list[int]:
        """Half of the places go to listed words."""
        if word.lower() in STOP_WORDS or is_fragment(word):
            return []
        first = self._listed(word)[: self._count // 2]
        return list(dict.fromkeys([*first, *self._fitting(word, neighbours)]))

    def _listed(self, word: str) -> list[int]:
        """Synonyms, the closest first."""
        others = filterfalse(is_fragment, synonyms_of(word.lower()))
        if len(listed := [self._id_of[other] for other in others if other in self._id_of]) < 2:
            return listed
        closeness = normalize(self._vectors[listed], dim=-1) @ self._vectors[self._id_of[word]]
        return [listed[at] for at in closeness.argsort(descending=True).tolist()]

    def _fitting(self, word: str, ids: list[int]) -> list[int]:
        others = {self._word_of[id].lower(): id for id in reversed(ids)}
        fitting = fitting_words(word, filterfalse(is_fragment, reversed(others)))
        return [others[one] for one in fitting]
