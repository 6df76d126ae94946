"""A generator learns to rewrite tokens against the victim, which learns to resist (UnGAT).

From "Efficient Generative Adversarial Training for Language Models via Multi-task Feature
Transfer". Nothing in the paper's loss keeps the meaning, and its generator turns to noise. inure's
additions, which `paper` turns off: a word may only become a near one, `max_change` of the tokens
change, a divergence from the starting distribution replaces the diversity loss, only a head on the
language model learns, the victim's sample leans towards the gains on its own batch and is blended
with each word's worst near words, and the embeddings are smoothed first.
"""

from collections.abc import Sequence
from typing import Any

import torch

from inure.errors import InputError
from inure.models.cvgi.model import CvgiClassifier
from inure.models.network import Inputs, Network
from inure.processes import mean_over_processes
from inure.text.spans import Texts
from inure.training.base import Batch, Copy, with_defaults
from inure.training.smoothing import Smoothing
from inure.training.ungat.rewriting import TokenRewriting
from inure.training.ungat.settings import UngatSettings
from inure.training.ungat.swapping import WordSwapping

_PAPER = {"diversity": 0.5, "generator_learning_rate": 2e-5, "max_change": 1.0, "smoothing": 0.0}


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
        form = TokenRewriting if settings.paper else WordSwapping
        self.form = form(settings, victim, self.measures)
        self.generator = self.form.generator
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
        changes = self.form.sample(inputs, editable, batch.labels)
        noisy = changes["input_ids"]
        self._last_sample = inputs, noisy
        old, new = inputs["input_ids"][editable], noisy[editable]
        self.measures.add(
            changed=(old != new).float().mean().item(),
            variety=len(new.unique()) / len(old.unique()),
        )
        return [Copy(inputs | changes, batch.labels, 1)]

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


METHOD = Ungat
