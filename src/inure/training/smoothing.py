"""Drawing each English word's embedding towards those of its near words, before training.

A swap then moves the input less, and a word that training never sees takes after those that it
does. The result is ordinary weights, so it costs nothing at run time. After retrofitting
(Faruqui et al. 2015).
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.nn.functional import normalize

from inure.models.generators.near_words import NEAR_WORDS, NearWords
from inure.models.network import Network
from inure.text.spans import Texts
from inure.training.base import Method, Preparation

SMOOTHING = 0.3
_WORDS_AT_A_TIME = 256


def smoothed(table: torch.Tensor, options: torch.Tensor, share: float) -> torch.Tensor:
    """For each row of `options`, its first token's new vector, which is as long as the old one."""
    own, is_other = table[options[:, 0]], options != options[:, :1]
    others = (table[options] * is_other[..., None]).sum(dim=1)
    mean = others / is_other.sum(dim=1, keepdim=True).clamp_min(1)
    return normalize(own.lerp(mean, share), dim=-1) * own.norm(dim=-1, keepdim=True)


@torch.no_grad()
def smooth_embeddings(victim: Network, share: float) -> None:
    # A model that writes tokens often picks them by the same table, and must tell them apart.
    if not share or victim.model.get_output_embeddings() is not None:
        return
    weights, table = victim.embedding.weight, victim.token_vectors()
    near = NearWords(victim.tokenizer, table, NEAR_WORDS)
    words = near.english_words()
    for start in range(0, len(words), _WORDS_AT_A_TIME):
        ids = words[start : start + _WORDS_AT_A_TIME]
        weights[ids] = smoothed(table, near.of(ids), share).to(weights.dtype)


class Smoothing(Method):
    """A method that begins with this step, and has a setting `smoothing` for it."""

    def __init__(self, settings: Any, victim: Network, texts: Sequence[Texts]) -> None:
        super().__init__(settings, victim, texts)
        self.share: float = settings.smoothing
        if self.share:
            self.record_edits(["synonym"])

    def prepare(self, run: Preparation) -> None:
        smooth_embeddings(self.victim, self.share)


def smooth_only_once(parts: Iterable[Method]) -> None:
    """Of joined methods, the one with the largest share does it for all."""
    smoothers = (part for part in parts if isinstance(part, Smoothing))
    for part in sorted(smoothers, key=lambda one: one.share)[:-1]:
        part.share = 0
