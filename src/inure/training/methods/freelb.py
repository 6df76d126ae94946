"""PGD in which every ascent step trains the weights too (Zhu et al. 2020).

The defaults are the authors' for SST-2. All passes over a batch share one dropout mask.
"""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field

from inure.models.network import Inputs
from inure.training.ascent import (
    Ascending,
    AscentSettings,
    ascent_step,
    shift_mask,
    shifted_loss,
    uniform_start,
)


class FreeLbSettings(AscentSettings):
    ascents: int = Field(3, ge=1)


class _KnownGradients(torch.autograd.Function):
    """Hands gradients that are already worked out to the loop's one backward pass.

    The loop can then scale, accumulate and share them between processes as it does any others.
    """

    @staticmethod
    def forward(context: Any, loss: torch.Tensor, gradients: Sequence[Any], *weights: Any) -> Any:
        context.gradients = gradients
        return loss.clone()

    @staticmethod
    def backward(context: Any, *scale: Any) -> Any:
        gradients = [
            None if gradient is None else gradient * scale[0] for gradient in context.gradients
        ]
        context.gradients = None
        return None, None, *gradients


class FreeLb(Ascending):
    settings_class = FreeLbSettings
    settings: FreeLbSettings

    def task_loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        victim, device = self.victim, self.model.device
        weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        mask = shift_mask(victim, inputs)
        shift = uniform_start(mask, self.sizes.start_size)
        losses = []
        for _ in range(self.settings.ascents - 1):
            with torch.random.fork_rng([] if device.type == "cpu" else [device]):
                loss = shifted_loss(victim, inputs, labels, shift.requires_grad_())
            gradient, *gradients = torch.autograd.grad(loss, [shift, *weights], allow_unused=True)
            losses.append(_KnownGradients.apply(loss.detach(), gradients, *weights))
            shift = ascent_step(shift, gradient * mask, self.sizes)
        losses.append(shifted_loss(victim, inputs, labels, shift))
        return torch.stack(losses).mean()


METHOD = FreeLb
