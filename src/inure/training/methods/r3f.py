"""A penalty for answers that change under faint embedding noise (Aghajanyan et al. 2021)."""

from typing import Literal

import torch
from pydantic import Field
from torch.nn.functional import pad

from inure.models.classifier.model import Classifier
from inure.models.network import Inputs
from inure.settings import Settings
from inure.training.base import Method


class R3fSettings(Settings):
    penalty: float = Field(1.0, ge=0)
    noise_size: float = Field(1e-5, ge=0)
    noise_kind: Literal["uniform", "normal"] = "uniform"


def symmetric_kl(logits: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
    """KL(p‖q) + KL(q‖p), summed over classes and averaged over rows."""
    p, q = logits.log_softmax(dim=-1), others.log_softmax(dim=-1)
    return ((p.exp() - q.exp()) * (p - q)).sum(dim=-1).mean()


class R3f(Method):
    settings_class = R3fSettings
    settings: R3fSettings
    victim: Classifier
    roles = ("loss",)
    trains_replies = False
    needs_full_precision = True

    def task_loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        logits = self.victim.forward(inputs)
        with self.victim.embedded_as(self._noisy):
            noisy = self.victim.forward(inputs)
        loss = self.victim.loss_of(logits, labels)
        if self.victim.decision.multi_label:  # Each label is a choice between two.
            logits, noisy = (pad(one.reshape(-1, 1), (1, 0)) for one in (logits, noisy))
        return loss + self.settings.penalty * symmetric_kl(logits, noisy)

    def _noisy(self, vectors: torch.Tensor) -> torch.Tensor:
        is_normal = self.settings.noise_kind == "normal"
        noise = torch.randn_like(vectors) if is_normal else 2 * torch.rand_like(vectors) - 1
        return vectors.detach() + self.settings.noise_size * noise


METHOD = R3f
