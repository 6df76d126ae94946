"""UnGAT as published: a whole language model learns to rewrite any token as any other."""

import torch

from inure.models.generators.tokens import TokenGenerator
from inure.models.network import Inputs, Network
from inure.training.base import Measures
from inure.training.ungat.gumbel import gumbel_noise
from inure.training.ungat.settings import UngatSettings


def diversity_loss(logits: torch.Tensor, form: str) -> torch.Tensor:
    """The negative entropy of the mean distribution, or the paper's Eq. 3 as printed."""
    probabilities = logits.softmax(dim=-1)
    if form == "literal":
        top = probabilities.amax(dim=-1)
        return (top * top.log()).mean()
    usage = probabilities.mean(dim=0)
    return (usage * usage.clamp_min(1e-12).log()).sum()


class TokenRewriting:
    def __init__(self, settings: UngatSettings, victim: Network, measures: Measures) -> None:
        self.settings, self.victim, self.measures = settings, victim, measures
        self.generator = TokenGenerator(settings.generator, victim)

    def sample(self, inputs: Inputs, editable: torch.Tensor, labels: torch.Tensor) -> Inputs:
        """Return the inputs that change, and leave the generator its gradients."""
        with torch.set_grad_enabled(not self.settings.freeze_generator):
            logits = self.generator.logits(inputs, editable)
        if logits.requires_grad:
            loss = self.generator_loss(logits, inputs, editable, labels)
            loss.backward(inputs=list(self.generator.model.parameters()))
        fresh = logits.detach()
        return {"input_ids": self._sampled_ids(fresh + gumbel_noise(fresh), inputs, editable)}

    def generator_loss(
        self, logits: torch.Tensor, inputs: Inputs, editable: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        """λ·L_div − (1−λ)·L_adv, through hard straight-through samples."""
        scores = logits + gumbel_noise(logits)
        noisy = self._sampled_ids(scores, inputs, editable)
        table = self.victim.embedding.weight.detach()[: logits.shape[1]].float()
        soft = (scores / self.settings.temperature).softmax(dim=-1) @ table
        is_sampled = noisy[editable] == scores.argmax(dim=-1)  # The cap puts some tokens back.
        gradient_path = torch.zeros(*noisy.shape, table.shape[1], device=table.device)
        gradient_path[editable] = (soft - soft.detach()) * is_sampled[:, None]

        # Through a hook, not `inputs_embeds`: a decoder needs the ids to find its last token.
        with self.victim.embedded_as(lambda hard: hard.detach() + gradient_path):
            adversarial = self.victim.loss(inputs | {"input_ids": noisy}, labels)
        diversity = diversity_loss(logits, self.settings.diversity_loss)
        self.measures.add(adversarial_loss=adversarial.item(), diversity_loss=diversity.item())
        weight = self.settings.diversity
        return weight * diversity - (1 - weight) * adversarial

    def _sampled_ids(
        self, scores: torch.Tensor, inputs: Inputs, editable: torch.Tensor
    ) -> torch.Tensor:
        clean = inputs["input_ids"]
        noisy = clean.masked_scatter(editable, scores.argmax(dim=-1))
        if self.settings.max_change == 1:
            return noisy
        allowed = (editable.sum(dim=1, keepdim=True) * self.settings.max_change).ceil()
        priority = torch.rand(clean.shape, device=clean.device) + (noisy == clean)
        return torch.where(priority.argsort(dim=1).argsort(dim=1) < allowed, noisy, clean)
