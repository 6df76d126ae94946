"""Gradient ascent whenever the training loss is below a set level (Ishida et al. 2020).

The default level is Flooding-X's for SST-2 (Liu et al. 2022).
"""

from collections.abc import Sequence

import torch
from pydantic import Field

from inure.models.network import Network
from inure.processes import mean_over_processes
from inure.settings import Settings
from inure.text.spans import Texts
from inure.training.base import Method


class FloodingSettings(Settings):
    level: float = Field(0.1, ge=0)


class Flooding(Method):
    """|L − b| + b has L's gradient or its opposite. L is the mean over all of a step's rows."""

    settings_class = FloodingSettings
    settings: FloodingSettings
    roles = ("level",)

    def __init__(self, settings: FloodingSettings, victim: Network, texts: Sequence[Texts]) -> None:
        super().__init__(settings, victim, texts)
        self._losses: list[torch.Tensor] = []

    def after_batch(self, loss: torch.Tensor) -> None:
        self._losses.append(loss.detach())

    def before_step(self, step: int) -> None:
        is_flooded = mean_over_processes(torch.stack(self._losses).mean()) < self.settings.level
        self._losses.clear()
        self.measures.add(flooded=float(is_flooded))
        for weight in self.model.parameters() if is_flooded else ():
            if weight.grad is not None:
                weight.grad.neg_()


METHOD = Flooding
