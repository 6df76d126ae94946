"""Only the weights that matter most to the task move (Xu et al. 2021, ChildTuning-D).

They are found by one pass over the training rows. Embeddings and the head train in full.
"""

import numpy as np
import torch
from transformers import GradientCheckpointingLayer

from inure.errors import InputError
from inure.progress import progress
from inure.seeds import rng_for
from inure.training.base import Batch, Method, Preparation
from inure.training.methods.childtuning_f import ChildSettings


class ChildTuningD(Method):
    settings_class = ChildSettings
    settings: ChildSettings
    roles = ("mask",)

    def prepare(self, run: Preparation) -> None:
        fisher = self.fisher_information(run)
        values = torch.cat([own.flatten().cpu() for own in fisher.values()]).numpy()
        threshold = float(np.quantile(values, 1 - self.settings.share, method="lower"))
        self.masks = {weight: own >= threshold for weight, own in fisher.items()}

    def fisher_information(self, run: Preparation) -> dict[torch.Tensor, torch.Tensor]:
        """The mean of the squared batch gradients. Without dropout, so that it is repeatable."""
        layers = (
            one for one in self.model.modules() if isinstance(one, GradientCheckpointingLayer)
        )
        fisher = {weight: torch.zeros_like(weight) for one in layers for weight in one.parameters()}
        if not fisher:
            raise InputError(f"childtuning-d cannot find the layers of {self.victim.name}.")
        self.model.eval()
        with progress("Weighing the weights", len(run.batches)) as advance:
            for item in run.batches:
                batch = Batch.of(item, self.model.device, rng_for(run.seed))
                loss = self.victim.loss(self.clean(batch), batch.labels)
                gradients = torch.autograd.grad(loss, list(fisher), materialize_grads=True)
                for total, gradient in zip(fisher.values(), gradients, strict=True):
                    total += (gradient / gradient.norm().clamp_min(1)).square() / len(run.batches)
                advance(1)
        return fisher

    def before_step(self, step: int) -> None:
        for weight, mask in self.masks.items():
            if weight.grad is not None:
                weight.grad *= mask


METHOD = ChildTuningD
