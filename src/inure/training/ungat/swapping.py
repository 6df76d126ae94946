"""UnGAT's default form: a head on a frozen language model learns to swap words for near ones."""

import torch

from inure.models.generators.swaps import Choices, SwapGenerator, swapped_ids
from inure.models.network import Inputs, Network
from inure.training.base import SHIFT, Measures
from inure.training.blend import Swaps
from inure.training.ungat.gumbel import gumbel_noise
from inure.training.ungat.settings import UngatSettings


def swap_loss(choices: Choices, gains: torch.Tensor, weight: float) -> torch.Tensor:
    """λ·KL(p‖start) − (1−λ)·E[gain]. So few options need no sample to stand for the mean."""
    logs = choices.logits.log_softmax(dim=-1)
    return (logs.exp() * (weight * (logs - choices.start) - (1 - weight) * gains)).sum(1).mean()


class WordSwapping:
    def __init__(self, settings: UngatSettings, victim: Network, measures: Measures) -> None:
        self.settings, self.victim, self.measures = settings, victim, measures
        self.generator = SwapGenerator(settings.generator, victim, settings.near_words)

    def sample(self, inputs: Inputs, editable: torch.Tensor, labels: torch.Tensor) -> Inputs:
        """Return the inputs that change, and leave the generator its gradients."""
        choices = self.generator.choices(inputs, editable)
        settings, scores, ids = self.settings, choices.logits.detach(), inputs["input_ids"]
        if settings.freeze_generator:
            return {"input_ids": self._drawn(choices, scores, ids, editable)}
        swaps = Swaps(self.victim, inputs, labels, editable, choices.options)
        swap_loss(choices, swaps.gains, settings.diversity).backward()
        self.measures.add(gain=(scores.softmax(dim=-1) * swaps.gains).sum(dim=1).mean().item())
        noisy = self._drawn(choices, scores + settings.lookahead * swaps.gains, ids, editable)
        return {"input_ids": noisy, SHIFT: swaps.shift(noisy, settings.blend)}

    def _drawn(
        self, choices: Choices, scores: torch.Tensor, ids: torch.Tensor, editable: torch.Tensor
    ) -> torch.Tensor:
        scores = scores / self.settings.temperature + gumbel_noise(scores)
        return swapped_ids(ids, editable, choices.options, scores, self.settings.max_change)
