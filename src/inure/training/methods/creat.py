"""Embedding shifts that both raise the loss and move the encoder's states (Wu et al. 2023).

The model trains on the mean of its clean and its shifted loss, and not on the similarity.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from pydantic import Field

from inure.models.network import Inputs
from inure.training.ascent import Ascending, AscentSettings, ascent_step, shift_mask, shifted_loss


class CreatSettings(AscentSettings):
    ascents: int = Field(1, ge=1)
    start_size: float = Field(1e-5, ge=0)
    radius: float = Field(0.1, ge=0)
    similarity_weight: float = Field(1.0, ge=0)


class Creat(Ascending):
    settings_class = CreatSettings
    settings: CreatSettings
    trains_replies = False
    needs_full_precision = True

    def task_loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        clean, states = self.with_states(partial(self.victim.loss, inputs, labels))
        shift = self.worst_shift(inputs, labels, states.detach())
        return (clean + shifted_loss(self.victim, inputs, labels, shift)) / 2

    def worst_shift(self, inputs: Inputs, labels: torch.Tensor, clean: Any) -> torch.Tensor:
        mask, settings = shift_mask(self.victim, inputs), self.settings
        shift = torch.randn_like(mask) * mask * self.sizes.start_size
        for _ in range(settings.ascents):
            arguments = self.victim, inputs, labels, shift.requires_grad_()
            loss, states = self.with_states(partial(shifted_loss, *arguments))
            cosines = torch.cosine_similarity(states.float(), clean.float(), dim=-1)
            similarity = (cosines * mask[..., 0]).sum(dim=1).mean()
            gradient = torch.autograd.grad(loss - settings.similarity_weight * similarity, shift)[0]
            shift = ascent_step(shift, gradient * mask, self.sizes)
        return shift

    def with_states(self, forward: Callable[[], torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        """A pass's loss, and the last layer's states in it."""
        states = []
        with self.model.base_model.register_forward_hook(lambda *call: states.append(call[2][0])):
            return forward(), states[0]


METHOD = Creat
