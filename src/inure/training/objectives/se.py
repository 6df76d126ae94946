"""Self-evolution: mask the tokens that the starting model misreads even in plain view."""

import copy
from typing import Any

import torch
from pydantic import Field
from torch.nn.functional import cross_entropy, one_hot

from inure.models.compute.forward import logits_at
from inure.models.network import Inputs
from inure.training.base import Batch
from inure.training.objectives.mlm import MaskedLm, MaskedLmSettings, highest


class SelfEvolutionSettings(MaskedLmSettings):
    hard_loss: float = Field(0.1, ge=0)
    smoothing: float = Field(0.1, ge=0, le=1)
    max_masked: float = Field(0.3, gt=0, le=1)


def smoothed(tokens: torch.Tensor, own_logits: torch.Tensor, smoothing: float) -> torch.Tensor:
    truth = one_hot(tokens, own_logits.shape[1]).to(own_logits)
    return torch.lerp(truth, own_logits.softmax(dim=-1), smoothing)


class SelfEvolution(MaskedLm):
    settings_class = SelfEvolutionSettings
    settings: SelfEvolutionSettings

    def __init__(self, settings: SelfEvolutionSettings, model: Any, *parts: Any) -> None:
        super().__init__(settings, model, *parts)
        self._start = copy.deepcopy(model).eval()

    def loss(self, batch: Batch) -> torch.Tensor:
        inputs, words = self.read(batch)
        hard = self.hard_tokens(inputs, words)
        chosen = hard.where(hard.any(dim=1, keepdim=True), self.chosen_at_random(words))
        self.measures.add(masked=chosen.sum().item() / max(words.sum().item(), 1))
        was_training = self.model.training
        with torch.no_grad():
            own_logits = logits_at(self.model.eval(), inputs, chosen).float()
        self.model.train(was_training)
        targets = smoothed(inputs["input_ids"][chosen], own_logits, self.settings.smoothing)
        logits = logits_at(self.model, self.hidden(inputs, chosen), chosen).float()
        return cross_entropy(logits, targets, reduction="sum") / max(len(logits), 1)

    @torch.no_grad()
    def hard_tokens(self, inputs: Inputs, words: torch.Tensor) -> torch.Tensor:
        logits = logits_at(self._start, inputs, words).float()
        losses = torch.zeros(words.shape, device=words.device)
        losses[words] = cross_entropy(logits, inputs["input_ids"][words], reduction="none")
        return (losses > self.settings.hard_loss) & highest(losses, words, self.settings.max_masked)


OBJECTIVE = SelfEvolution
