"""Each step moves a random share of the weights (Xu et al. 2021, ChildTuning-F)."""

import torch
from pydantic import Field

from inure.seeds import rng_for
from inure.settings import Settings
from inure.training.base import Method, Preparation


class ChildSettings(Settings):
    share: float = Field(0.3, gt=0, le=1)


class ChildTuningF(Method):
    settings_class = ChildSettings
    settings: ChildSettings
    roles = ("mask",)
    _seed = 0

    def prepare(self, run: Preparation) -> None:
        self._seed = run.seed

    def before_step(self, step: int) -> None:
        # Seeded by the step, so that all processes draw the same mask.
        chance = torch.Generator(self.model.device)
        chance.manual_seed(rng_for(self._seed, step, "child").getrandbits(63))
        share = self.settings.share
        for weight in self.model.parameters():
            if weight.grad is not None:
                weight.grad *= torch.empty_like(weight).bernoulli_(share, generator=chance)
                weight.grad /= share


METHOD = ChildTuningF
