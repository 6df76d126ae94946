"""A generator learns to rewrite tokens against the victim, which learns to resist (UnGAT).

From "Efficient Generative Adversarial Training for Language Models via Multi-task Feature
Transfer". Nothing in its loss keeps the meaning: read the samples in the training log.
`max_change` is inure's addition, and is off by default.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any, Literal

import torch
from pydantic import Field
from torch.nn.functional import cross_entropy

from inure.errors import InputError
from inure.models.classifier import Classifier
from inure.models.cvgi import CvgiClassifier
from inure.models.generator import TokenGenerator
from inure.settings import Settings
from inure.spans import Texts
from inure.training.base import Batch, Method

Inputs = dict[str, torch.Tensor]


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

    def __init__(
        self, settings: UngatSettings, classifier: Classifier, texts: Sequence[Texts]
    ) -> None:
        super().__init__(settings, classifier, texts)
        if isinstance(classifier, CvgiClassifier):
            raise InputError(
                f"ungat cannot train {classifier.name}: its generator knows no CVGI postfix."
            )
        self.generator = TokenGenerator(settings.generator, classifier)
        self._optimiser = torch.optim.AdamW(
            self.generator.model.parameters(), lr=settings.generator_learning_rate, fused=True
        )
        self._measures: defaultdict[str, list[float]] = defaultdict(list)
        self._last_sample: tuple[Inputs, torch.Tensor] | None = None

    def loss(self, model: torch.nn.Module, batch: Batch) -> torch.Tensor:
        encodings = self.classifier.encode(batch.texts)
        inputs = self.classifier.tensors(encodings)
        editable = self.generator.editable(inputs)
        clean_loss = self.task_loss(model, encodings, batch.labels)
        if not editable.any():
            return 2 * clean_loss
        with torch.set_grad_enabled(not self.settings.freeze_generator):
            logits = self.generator.logits(inputs, editable)
        if logits.requires_grad:
            loss = self.generator_loss(logits, inputs, editable, batch.labels)
            loss.backward(inputs=list(self.generator.model.parameters()))

        fresh = logits.detach()
        noisy = self._sampled_ids(fresh + gumbel_noise(fresh), inputs, editable)
        self._last_sample = inputs, noisy
        self._measures["changed"].append(
            (noisy != inputs["input_ids"])[editable].float().mean().item()
        )
        self._measures["variety"].append(
            len(noisy[editable].unique()) / len(inputs["input_ids"][editable].unique())
        )
        noisy_logits = model(**(inputs | {"input_ids": noisy})).logits.float()
        return clean_loss + cross_entropy(noisy_logits, batch.labels)

    def generator_loss(
        self, logits: torch.Tensor, inputs: Inputs, editable: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        """λ·L_div − (1−λ)·L_adv, through hard straight-through samples."""
        scores = logits + gumbel_noise(logits)
        noisy = self._sampled_ids(scores, inputs, editable)
        embedding = self.classifier.model.get_input_embeddings()
        table = embedding.weight.detach()[: logits.shape[1]]
        soft = (scores / self.settings.temperature).softmax(dim=-1) @ table
        is_sampled = noisy[editable] == scores.argmax(dim=-1)  # The cap puts some tokens back.
        gradient_path = torch.zeros(*noisy.shape, table.shape[1], device=table.device)
        gradient_path[editable] = (soft - soft.detach()) * is_sampled[:, None]

        # Through a hook, not `inputs_embeds`: a decoder needs the ids to find its last token.
        with embedding.register_forward_hook(lambda _, __, hard: hard.detach() + gradient_path):
            victim_logits = self.classifier.model(**(inputs | {"input_ids": noisy})).logits
        adversarial = cross_entropy(victim_logits.float(), labels)
        diversity = diversity_loss(logits, self.settings.diversity_loss)
        self._measures["adversarial_loss"].append(adversarial.item())
        self._measures["diversity_loss"].append(diversity.item())
        weight = self.settings.diversity
        return weight * diversity - (1 - weight) * adversarial

    def after_step(self) -> None:
        if not self.settings.freeze_generator:
            torch.nn.utils.clip_grad_norm_(self.generator.model.parameters(), 1.0)
            self._optimiser.step()
            self._optimiser.zero_grad()

    def log(self) -> dict[str, Any]:
        if not self._measures or not self._last_sample:
            return {}
        entry: dict[str, Any] = {name: fmean(values) for name, values in self._measures.items()}
        self._measures.clear()
        inputs, noisy = self._last_sample
        clean_texts, noisy_texts = (
            self.classifier.tokenizer.batch_decode(ids[:3], skip_special_tokens=True)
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
