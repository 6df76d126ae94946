"""Training on word embeddings shifted by projected gradient ascent (Madry et al. 2018).

The defaults are those of FreeLB's authors for SST-2. The clean text is never trained on.
"""

import torch

from inure.models.network import Inputs
from inure.training.ascent import (
    Ascending,
    AscentSettings,
    ascent_step,
    shift_mask,
    shifted_loss,
    uniform_start,
)


class Pgd(Ascending):
    settings_class = AscentSettings

    def task_loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        return shifted_loss(self.victim, inputs, labels, self.worst_shift(inputs, labels))

    def worst_shift(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        mask = shift_mask(self.victim, inputs)
        shift = uniform_start(mask, self.sizes.start_size)
        for _ in range(self.settings.ascents):
            loss = shifted_loss(self.victim, inputs, labels, shift.requires_grad_())
            shift = ascent_step(shift, torch.autograd.grad(loss, shift)[0] * mask, self.sizes)
        return shift


METHOD = Pgd
