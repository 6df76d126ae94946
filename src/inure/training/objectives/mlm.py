"""Masked-LM pre-training (Devlin et al. 2019)."""

from typing import Any, ClassVar

import torch
from pydantic import Field
from torch.nn.functional import cross_entropy

from inure.models.compute.forward import logits_at
from inure.models.network import Inputs, window_of
from inure.settings import Settings
from inure.training.base import Batch
from inure.training.pretraining import Pretraining, PretrainingSettings

_MASKED, _RANDOM = 0.8, 0.1


class MaskedLmSettings(PretrainingSettings):
    masked: float = Field(0.15, gt=0, le=1)


class MaskedLm(Pretraining):
    settings_class: ClassVar[type[Settings]] = MaskedLmSettings
    settings: MaskedLmSettings

    def loss(self, batch: Batch) -> torch.Tensor:
        inputs, words = self.read(batch)
        chosen = self.chosen_at_random(words)
        logits = logits_at(self.model, self.hidden(inputs, chosen), chosen).float()
        # A sum, since a batch may hold no word.
        total = cross_entropy(logits, inputs["input_ids"][chosen], reduction="sum")
        return total / max(len(logits), 1)

    def read(self, batch: Batch) -> tuple[Inputs, torch.Tensor]:
        """The inputs, and which of their tokens are not special."""
        cut: dict[str, Any] = {
            "truncation": True,
            "max_length": window_of(self.model, self.tokenizer),
        }
        texts = [text for (text,) in batch.texts]
        inputs = self.tokenizer(texts, padding=True, return_tensors="pt", **cut)
        ids = inputs.to(self.model.device)["input_ids"]
        return dict(inputs), ~torch.isin(ids, ids.new_tensor(self.tokenizer.all_special_ids))

    def chosen_at_random(self, words: torch.Tensor) -> torch.Tensor:
        return highest(torch.rand(words.shape, device=words.device), words, self.settings.masked)

    def hidden(self, inputs: Inputs, chosen: torch.Tensor) -> Inputs:
        """Most of the chosen tokens become masks, some other tokens, and some stay."""
        ids = inputs["input_ids"]
        chance = torch.rand(ids.shape, device=ids.device)
        ids = ids.where(
            ~chosen | (chance >= _MASKED + _RANDOM), ids.clone().random_(len(self.tokenizer))
        )
        masked = ids.masked_fill(chosen & (chance < _MASKED), self.tokenizer.mask_token_id)
        return inputs | {"input_ids": masked}


def highest(scores: torch.Tensor, allowed: torch.Tensor, share: float) -> torch.Tensor:
    """In each row, that share of the allowed places with the highest scores; at least one."""
    count = (share * allowed.sum(dim=1, keepdim=True)).round().clamp_min(1)
    ranks = scores.masked_fill(~allowed, -torch.inf).argsort(dim=1, descending=True).argsort(dim=1)
    return allowed & (ranks < count)


OBJECTIVE = MaskedLm
