"""A generator learns to rewrite tokens against the victim, which learns to resist (UnGAT).

From "Efficient Generative Adversarial Training for Language Models via Multi-task Feature
Transfer". Nothing in the paper's loss keeps the meaning, and its generator turns to noise. inure's
additions, which `paper` turns off: a word may only become a near one, `max_change` of the tokens
change, a divergence from the starting distribution replaces the diversity loss, only a head on the
language model learns, the victim's sample leans towards the gains on its own batch and is blended
with each word's worst near words, and the embeddings are smoothed first.
"""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from pydantic import Field

from inure.errors import InputError
from inure.models.cvgi.model import CvgiClassifier
from inure.models.generators.near_words import NEAR_WORDS
from inure.models.generators.swaps import Choices, SwapGenerator, swapped_ids
from inure.models.generators.tokens import TokenGenerator
from inure.models.network import Inputs, Network
from inure.processes import mean_over_processes
from inure.settings import Settings
from inure.text.spans import Texts
from inure.training.base import SHIFT, Batch, Copy, with_defaults
from inure.training.blend import BLEND, Swaps
from inure.training.smoothing import SMOOTHING, Smoothing

_PAPER = {"diversity": 0.5, "generator_learning_rate": 2e-5, "max_change": 1.0, "smoothing": 0.0}


class UngatSettings(Settings):
    generator: str | None = None
    diversity: float = Field(0.1, ge=0, le=1)
    diversity_loss: Literal["batch", "literal"] = "batch"
    freeze_generator: bool = False
    generator_learning_rate: float = Field(1e-3, gt=0)
    temperature: float = Field(1.0, gt=0)
    max_change: float = Field(0.2, gt=0, le=1)
    near_words: int = Field(NEAR_WORDS, ge=1)
    lookahead: float = Field(3.0, ge=0)
    blend: float = Field(BLEND, ge=0, le=1)
    smoothing: float = Field(SMOOTHING, ge=0, lt=1)
    paper: bool = False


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


def swap_loss(choices: Choices, gains: torch.Tensor, weight: float) -> torch.Tensor:
    """λ·KL(p‖start) − (1−λ)·E[gain]. So few options need no sample to stand for the mean."""
    logs = choices.logits.log_softmax(dim=-1)
    return (logs.exp() * (weight * (logs - choices.start) - (1 - weight) * gains)).sum(1).mean()


class Ungat(Smoothing):
    settings_class = UngatSettings
    settings: UngatSettings
    roles = ("copies",)

    def __init__(self, settings: UngatSettings, victim: Network, texts: Sequence[Texts]) -> None:
        if "diversity_loss" in settings.model_fields_set:  # Only the paper's form has one.
            settings = with_defaults(settings, {"paper": True})
        settings = with_defaults(settings, _PAPER) if settings.paper else settings
        super().__init__(settings, victim, texts)
        if isinstance(victim, CvgiClassifier):
            raise InputError(
                f"ungat cannot train {victim.name}: its generator knows no CVGI postfix."
            )
        self.generator = (
            TokenGenerator(settings.generator, victim)
            if settings.paper
            else SwapGenerator(settings.generator, victim, settings.near_words)
        )
        self._optimiser = torch.optim.AdamW(
            self.generator.model.parameters(), lr=settings.generator_learning_rate, fused=True
        )
        self._last_sample: tuple[Inputs, torch.Tensor] | None = None
        if not settings.paper:
            self.record_edits(["synonym"])

    def copies(self, batch: Batch) -> list[Copy]:
        inputs = self.clean(batch)
        editable = self.generator.editable(inputs)
        if not editable.any():
            return [Copy(inputs, batch.labels, 1)]
        if isinstance(self.generator, SwapGenerator):
            choices = self.generator.choices(inputs, editable)
            changes = self._swapped(choices, inputs, editable, batch.labels)
        else:
            with torch.set_grad_enabled(not self.settings.freeze_generator):
                logits = self.generator.logits(inputs, editable)
            changes = {"input_ids": self._rewritten(logits, inputs, editable, batch.labels)}
        noisy = changes["input_ids"]
        self._last_sample = inputs, noisy
        old, new = inputs["input_ids"][editable], noisy[editable]
        self.measures.add(
            changed=(old != new).float().mean().item(),
            variety=len(new.unique()) / len(old.unique()),
        )
        return [Copy(inputs | changes, batch.labels, 1)]

    def _swapped(
        self, choices: Choices, inputs: Inputs, editable: torch.Tensor, labels: torch.Tensor
    ) -> Inputs:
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

    def _rewritten(
        self, logits: torch.Tensor, inputs: Inputs, editable: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        if logits.requires_grad:
            loss = self.generator_loss(logits, inputs, editable, labels)
            loss.backward(inputs=list(self.generator.model.parameters()))
        fresh = logits.detach()
        return self._sampled_ids(fresh + gumbel_noise(fresh), inputs, editable)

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
