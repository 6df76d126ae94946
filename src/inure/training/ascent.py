"""Shifts of the word embeddings that climb the loss, for PGD, FreeLB and CreAT."""

from collections.abc import Sequence

import torch
from pydantic import Field

from inure.models.network import Inputs, Network
from inure.settings import Settings
from inure.text.spans import Texts
from inure.training.base import Method, with_defaults

_SIZES = ("step_size", "start_size", "radius")
_DEVIATION_OF_ROBERTA = 0.13
_MOST_OF_A_RUN_WITHOUT_SHIFT = 0.3


class AscentSettings(Settings):
    ascents: int = Field(2, ge=1)
    step_size: float = Field(0.1, ge=0)
    start_size: float = Field(1.0, ge=0)
    radius: float = Field(0.6, ge=0)
    """0 is no bound, as in FreeLB's code."""
    ease_in: int = Field(40, ge=0)


class Ascending(Method):
    settings: AscentSettings
    roles = ("loss",)
    suits_an_anchor = True

    def __init__(self, settings: AscentSettings, victim: Network, texts: Sequence[Texts]) -> None:
        # T5's embeddings are over 100 times as large, and would not notice the published sizes.
        scale = max(round(victim.embedding.weight.std().item() / _DEVIATION_OF_ROBERTA), 1)
        scaled = {size: scale * getattr(settings, size) for size in _SIZES}
        super().__init__(with_defaults(settings, scaled), victim, texts)
        self.sizes = self.settings

    def begin_step(self, step: int, steps: int) -> None:
        """Against full shifts, a new head may never get past giving one answer to everything."""
        wait = min(self.settings.ease_in, int(_MOST_OF_A_RUN_WITHOUT_SHIFT * steps))
        share = min(max(step / wait - 1, 0), 1) if wait else 1
        eased = {size: share * getattr(self.settings, size) for size in _SIZES[:2]}
        self.sizes = self.settings.model_copy(update=eased)


def shift_mask(victim: Network, inputs: Inputs) -> torch.Tensor:
    """One for each number of the input's embeddings, and zero for padding and targets."""
    width = victim.embedding.weight.shape[1]
    return victim.readable(inputs)[..., None].float().expand(-1, -1, width)


def uniform_start(mask: torch.Tensor, size: float) -> torch.Tensor:
    numbers = mask.sum(dim=(1, 2), keepdim=True)
    return (2 * torch.rand_like(mask) - 1) * mask * size / numbers.sqrt()


def ascent_step(
    shift: torch.Tensor, gradient: torch.Tensor, settings: AscentSettings
) -> torch.Tensor:
    """One step up, then back into the ball. Each row has its own norms."""
    shift = shift.detach() + settings.step_size * gradient / _norms(gradient).clamp_min(1e-8)
    if not settings.radius:
        return shift
    return shift * (settings.radius / _norms(shift).clamp_min(1e-12)).clamp_max(1)


def shifted_loss(
    victim: Network, inputs: Inputs, labels: torch.Tensor, shift: torch.Tensor
) -> torch.Tensor:
    with victim.embedded_as(lambda vectors: vectors + shift):
        return victim.loss(inputs, labels)


def _norms(rows: torch.Tensor) -> torch.Tensor:
    return rows.norm(dim=(1, 2), keepdim=True)
