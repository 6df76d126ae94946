"""A masked language model as a classifier: which label word fills the mask of a prompt (MVP)."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from inure.errors import InputError
from inure.models.classifier.model import Classifier, Encoding
from inure.models.compute.forward import logits_at
from inure.models.network import Inputs
from inure.seeds import fingerprint

MASK = "{mask}"


@dataclass
class MvpClassifier(Classifier):
    templates: Sequence[str] = field(kw_only=True)
    label_words: Sequence[Sequence[str]] = field(kw_only=True)
    """For each class, tokens of the vocabulary."""

    def __post_init__(self) -> None:
        super().__post_init__()
        tokenizer = self.tokenizer
        prompts = [
            f" {template}".replace(MASK, tokenizer.mask_token) for template in self.templates
        ]
        self._prompts = list(map(tuple, tokenizer(prompts, add_special_tokens=False)["input_ids"]))
        self._words = [tokenizer.convert_tokens_to_ids(list(own)) for own in self.label_words]
        if self.text_window < 8:
            raise InputError(f"The templates leave no room for a text in {self.name}'s window.")

    @property
    def text_window(self) -> int:
        return self.window - max(map(len, self._prompts))

    def fingerprint(self) -> str:
        return fingerprint(super().fingerprint(), self.templates, self.label_words)

    def without_inure(self) -> None:
        """Plain transformers loads a language model, which is no classifier."""

    def tensors(self, encodings: Sequence[Encoding]) -> Inputs:
        """A row for each text and template. The prompt goes before the closing token."""
        rows, starts, gaps = [], [], []
        for ids, segments, _ in encodings:
            for prompt in self._prompts:
                more = segments[-1:] * len(prompt)
                rows.append(Encoding(ids[:-1] + prompt + ids[-1:], segments + more))
                starts.append(len(ids) - 1)
                # By position, since the text itself may hold a mask.
                gaps.append(starts[-1] + prompt.index(self.tokenizer.mask_token_id))
        inputs = super().tensors(rows)
        tensor = inputs["input_ids"].new_tensor
        editable = tensor(range(inputs["input_ids"].shape[1])) < tensor(starts)[:, None]
        return inputs | {"editable": editable, "gaps": tensor(gaps)}

    def forward(self, inputs: Inputs) -> torch.Tensor:
        gaps = inputs["gaps"]
        given = {key: value for key, value in inputs.items() if key not in ("editable", "gaps")}
        words = logits_at(
            self.model, given, (torch.arange(gaps.shape[0], device=gaps.device), gaps)
        ).float()
        by_class = torch.stack([words[:, own].amax(dim=1) for own in self._words], dim=1)
        return by_class.view(-1, len(self._prompts), len(self._words)).mean(dim=1)
