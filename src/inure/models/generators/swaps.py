"""A generator that only swaps words for near ones: a small head on a frozen language model."""

from functools import partial
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.functional import layer_norm, normalize

from inure.models.generators.near_words import NearWords
from inure.models.generators.tokens import TokenGenerator, editable_tokens, usual_generator
from inure.models.network import Inputs, Network
from inure.progress import note

RULED_OUT = -1e4


class Choices(NamedTuple):
    """A row for each editable token. The first column is the token itself."""

    options: torch.Tensor
    start: torch.Tensor
    """Log-probabilities before any training: even odds of a swap, shared as the context suits."""
    logits: torch.Tensor


class _WordByWord:
    """In place of a language model: each token's own embedding, with no context."""

    def __init__(self, victim: Network, vectors: torch.Tensor) -> None:
        self.editable, self.output_vectors = partial(editable_tokens, victim), vectors

    def states(self, inputs: Inputs, editable: torch.Tensor) -> torch.Tensor:
        return normalize(self.output_vectors[inputs["input_ids"][editable]], dim=-1)


class SwapGenerator:
    def __init__(self, name: str | None, victim: Network, count: int) -> None:
        own = victim.token_vectors()
        if not (name := name or usual_generator(victim)):
            note(
                f"inure found no language model with the vocabulary of {victim.name}, so swaps "
                "are chosen without their context. --set generator=NAME names one."
            )
        self._reader = TokenGenerator(name, victim) if name else _WordByWord(victim, own)
        self.editable = self._reader.editable
        self._vectors = self._reader.output_vectors
        # A language model's output vectors put all rare words side by side.
        self._near = NearWords(victim.tokenizer, own[: len(self._vectors)], count)
        width = self._vectors.shape[1]
        # The last output is for staying, and the others are compared with each near word.
        self.model = nn.utils.skip_init(nn.Linear, width, width + 1, device=self._vectors.device)
        for weight in self.model.parameters():
            nn.init.zeros_(weight)

    def choices(self, inputs: Inputs, editable: torch.Tensor) -> Choices:
        options = self._near.options(inputs["input_ids"], editable)
        states, vectors = self._reader.states(inputs, editable), self._vectors[options[:, 1:]]
        is_filling = options[:, 1:] == options[:, :1]
        fit = (vectors @ states[..., None])[..., 0].masked_fill(is_filling, RULED_OUT)
        swaps = fit.log_softmax(dim=-1).masked_fill(is_filling, RULED_OUT)
        start = nn.functional.pad(swaps, (1, 0)).log_softmax(dim=-1)
        query = self.model(layer_norm(states, states.shape[-1:]))
        learnt = (normalize(vectors, dim=-1) @ query[:, :-1, None])[..., 0]
        return Choices(options, start, start + torch.cat([query[:, -1:], learnt], dim=1))


def swapped_ids(
    ids: torch.Tensor,
    editable: torch.Tensor,
    options: torch.Tensor,
    scores: torch.Tensor,
    share: float,
) -> torch.Tensor:
    """In each row, that share of the tokens whose best swap leads staying by most."""
    best, chosen = scores[:, 1:].max(dim=-1)
    proposed = ids.masked_scatter(editable, options.gather(1, chosen[:, None] + 1)[:, 0])
    margin = scores.new_zeros(ids.shape).masked_scatter(editable, best - scores[:, 0])
    ranks = margin.masked_fill(proposed == ids, -torch.inf).argsort(descending=True).argsort()
    # Rounding up would change far more than that share of short texts.
    allowed = (share * editable.sum(dim=1) + torch.rand(len(ids), device=ids.device)).floor()
    return proposed.where(ranks < allowed[:, None], ids)
