"""A generator learns to rewrite tokens against the victim, which learns to resist (UnGAT).

From "Efficient Generative Adversarial Training for Language Models via Multi-task Feature
Transfer". Nothing in its loss keeps the meaning: read the samples in the training log.
`max_change` is inure's addition, and is off by default.
"""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from pydantic import Field

from inure.errors import InputError
from inure.models.cvgi.model import CvgiClassifier
from inure.models.generators.tokens import TokenGenerator
from inure.models.network import Inputs, Network
from inure.processes import mean_over_processes
from inure.settings import Settings
from inure.spans import Texts
from inure.training.base import Batch, Copy, Method


class UngatSettings(Settings):
    generator: str | None = None
    diversity: float = Field(0.5, ge=0, le=1)
    diversity_loss: Literal["batch", "literal"] = "batch"
    freeze_generator: bool = False
    generator_learning_rate: float = Field(2e-5, gt=0)
    temperature: float = Field(1.0, gt=0)
    max_change: float = Field(1.0, gt=0, le=1)


def diversity_loss(logits: torch.Tensor, form: str) -> torch.Tensor:
    """The negative entropy of the mean distribution, or the paper's Eq. 3 as printed."""
    probabilities = logits.softmax(dim=-1)
    if form == "literal":
        top = probabilities.amax(dim=-1)
        return (top * top.log()).mean()
    usage = probabilities.mean(dim=0)
    return (usage * usage.clamp_min(1e-12).log()).sum()


def gumbel_noise(like: torch.Tensor) -> torch.Tensor:
    return torch.rand_like(like).clamp_min_(1e-20).log_().neg_().log_().neg_()


class Ungat(Method):
    settings_class = UngatSettings
    settings: UngatSettings
    roles = ("copies",)

    def __init__(self, settings: UngatSettings, victim: Network, texts: Sequence[Texts]) -> None:
        super().__init__(settings, victim, texts)
        if isinstance(victim, CvgiClassifier):
            raise InputError(
                f"ungat cannot train {victim.name}: its generator knows no CVGI postfix."
            )
        self.generator = TokenGenerator(settings.generator, victim)
        self._optimiser = torch.optim.AdamW(
            self.generator.model.parameters(), lr=settings.generator_learning_rate, fused=True
        )
        self._last_sample: tuple[Inputs, torch.Tensor] | None = None

    def copies(self, batch: Batch) -> list[Copy]:
        inputs = self.clean(batch)
        editable = self.generator.editable(inputs)
        if not editable.any():
            return [Copy(inputs, batch.labels, 1)]
        with torch.set_grad_enabled(not self.settings.freeze_generator):
            logits = self.generator.logits(inputs, editable)
        if logits.requires_grad:
            loss = self.generator_loss(logits, inputs, editable, batch.labels)
            loss.backward(inputs=list(self.generator.model.parameters()))

        fresh = logits.detach()
        noisy = self._sampled_ids(fresh + gumbel_noise(fresh), inputs, editable)
        self._last_sample = inputs, noisy
        old, new = inputs["input_ids"][editable], noisy[editable]
        self.measures.add(
            changed=(old != new).float().mean().item(),
            variety=len(new.unique()) / len(old.unique()),
        )
        return [Copy(inputs | {"input_ids": noisy}, batch.labels, 1)]

    def generator_loss(
        self, logits: torch.Tensor, inputs: Inputs, editable: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        """λ·L_div − (1−λ)·L_adv, through hard straight-through samples."""
        scores = logits + gumbel_noise(logits)
        noisy = self._sampled_ids(scores, inputs, editable)
        table = self.victim.embedding.weight.detach()[: logits.shape[1]]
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

    def after_step(self) -> None:
        if not self.settings.freeze_generator:
            for weight in self.generator.model.parameters():
                own = torch.zeros_like(weight) if weight.grad is None else weight.grad
                weight.grad = mean_over_processes(own)
            torch.nn.utils.clip_grad_norm_(self.generator.model.parameters(), 1.0)
            self._optimiser.step()
            self._optimiser.zero_grad()

    def log(self) -> dict[str, Any]:
        entry = super().log()
        if not entry or not self._last_sample:
            return {}
        inputs, noisy = self._last_sample
        clean_texts, noisy_texts = (
            self.victim.tokenizer.batch_decode(
                [row[own] for row, own in zip(ids[:3], self.victim.editable(inputs), strict=False)],
                skip_special_tokens=True,
            )
            for ids in (inputs["input_ids"], noisy)
        )
        entry["samples"] = [
            {"text": text, "generated": generated}
            for text, generated in zip(clean_texts, noisy_texts, strict=True)
        ]
        if entry["variety"] < 0.3:
            entry["warning"] = "The generator has collapsed onto a few tokens. Raise `diversity`."
        elif entry["changed"] > 0.5:
            entry["warning"] = (
                f"The generator changes {entry['changed']:.0%} of the tokens, so its texts have "
                "probably lost their labels. Try --set max_change=0.15."
            )
        return entry

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.generator.model.state_dict(),
            "optimiser": self._optimiser.state_dict(),
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self.generator.model.load_state_dict(state["weights"])
        self._optimiser.load_state_dict(state["optimiser"])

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


METHOD = Ungat
