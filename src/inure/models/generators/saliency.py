"""Where to edit a text, and which of a few edits hurts most, by the victim's gradient."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice
from random import Random
from typing import Any

import numpy as np
import torch

from inure.languages.known import all_words
from inure.models.generators.edit_model import open_words
from inure.models.network import Network
from inure.text.spans import Texts, Word

_SHARPNESS = 6
"""A word comes first with a chance in proportion to this power of its gradient's size."""


class Saliency:
    """For one row. `gradients` are those of the loss at the embeddings of `ids`."""

    def __init__(
        self, victim: Network, texts: Texts, ids: list[int], gradients: torch.Tensor
    ) -> None:
        self._victim = victim
        self._gradients: dict[Word, np.ndarray] = {}
        of_tokens = gradients.float().cpu().numpy()  # Small steps in torch would outlast training.
        # A word is found by its tokens, since not every model's inputs come with offsets.
        tokens, position = "".join(map(chr, ids)), 0
        for word in sorted(all_words(texts), key=lambda word: (word.segment, word.start)):
            spaced = texts[word.segment][word.start - 1 : word.start] == " "
            pieces = "".join(map(chr, _pieces(victim.tokenizer, " " * spaced + word.text)))
            if pieces and (start := tokens.find(pieces, position)) >= 0:
                position = start + len(pieces)
                self._gradients[word] = of_tokens[start:position].sum(axis=0)
        self.words = list(self._gradients)

    def places(self, rng: Random) -> list[Word]:
        """The content words that the victim reads, drawn by the size of their gradients."""
        sizes = {word: np.linalg.norm(self._gradients[word]) for word in open_words(self.words)}
        return sorted(sizes, key=lambda word: -sizes[word] / rng.expovariate(1) ** (1 / _SHARPNESS))

    @torch.no_grad()
    def worst(self, word: Word, options: Sequence[str]) -> str:
        """The option whose tokens' mean embedding raises the loss most, to first order."""
        victim, spaced = self._victim, [f" {option}" for option in options]
        pieces = victim.tokenizer(spaced, add_special_tokens=False, verbose=False)["input_ids"]
        ids = torch.tensor(list(chain(*pieces)), dtype=torch.long, device=victim.model.device)
        gains = iter((victim.embedding(ids).float().cpu().numpy() @ self._gradients[word]).tolist())
        means = [sum(islice(gains, len(own))) / max(len(own), 1) for own in pieces]
        return options[means.index(max(means))]


@lru_cache(maxsize=100_000)
def _pieces(tokenizer: Any, word: str) -> list[int]:
    return tokenizer(word, add_special_tokens=False, verbose=False)["input_ids"]
