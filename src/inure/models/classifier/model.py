"""A transformers classifier as a victim."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from inure.errors import InputError
from inure.models.classifier.first_token import first_token_only
from inure.models.classifier.gradients import estimated_changes, sensitivities, tracked_embeddings
from inure.models.classifier.last_end import has_uneven_ends, logits_at_last_end
from inure.models.classifier.truncation import without_unread_end
from inure.models.compute.batching import batches_by_length, padded
from inure.models.compute.forward import side_inputs
from inure.models.compute.inference import allows_low_precision, inference, low_precision_on_cpu
from inure.models.network import Inputs, Network, reach_of
from inure.runtime.decision import Decision
from inure.runtime.scale import Logits, Scale
from inure.runtime.threads import torch_alone
from inure.runtime.victim import Victim
from inure.text.spans import Texts

MULTI_LABEL = "multi_label_classification"


class Span(NamedTuple):
    """One path of CVGI's postfix: a tag, a candidate's token and the closing tag."""

    start: int
    end: int
    """The suspect's tokens."""
    tag: int
    token: int
    share: float | None = None
    """The candidate's part in the suspect's embedding, where they are mixed."""


class Encoding(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...] = ()
    spans: tuple[Span, ...] = ()

    @property
    def length(self) -> int:
        return len(self.ids) + 3 * len(self.spans)


@dataclass
class Classifier(Network, Victim):
    classes: Sequence[str] = field(init=False)
    has_gradients = True

    def __post_init__(self) -> None:
        config = self.model.config
        multi_label = config.problem_type == MULTI_LABEL
        if config.problem_type == "regression":
            raise InputError(
                f"{self.name} has a regression head, and inure needs labels. If its one output is "
                "a label's logit, remove problem_type from its config.json."
            )
        self.classes = [str(config.id2label[index]) for index in range(config.num_labels)]
        if config.num_labels == 1 and not multi_label:
            self.classes = [f"not_{self.classes[0]}", *self.classes]
        scale = Scale.SIGMOID if multi_label else Scale.SOFTMAX
        self.decision = Decision(scale=scale, multi_label=multi_label)
        super().__post_init__()

    def searches_in_low_precision(self) -> bool:
        return allows_low_precision() if self.on_gpu else low_precision_on_cpu(self.model)

    def sensitivities(self, start: Texts, others: Sequence[Texts], true_class: int) -> list[float]:
        old, *news = self.encode([start, *others])
        gradients = self._margin_gradients(old, true_class, None)
        return sensitivities(gradients, old.ids, [new.ids for new in news])

    def estimated_changes(
        self, start: Texts, others: Sequence[Texts], true_class: int, wanted_class: int | None
    ) -> list[float]:
        old, *news = self.encode([start, *others])
        gradients = self._margin_gradients(old, true_class, wanted_class)
        table = self.embedding.weight.detach()
        return estimated_changes(gradients, table, old.ids, [new.ids for new in news])

    def _margin_gradients(
        self, encoding: Encoding, true_class: int, wanted_class: int | None
    ) -> torch.Tensor:
        """Return the margin's gradient at each token's embedding."""
        with tracked_embeddings(self) as gradient_of, self.noisy():
            logits = self.forward(self.tensors([encoding]))[0]
            at = true_class if wanted_class is None else wanted_class
            others = torch.cat([logits[:at], logits[at + 1 :]])
            margin = logits[at] - (0 if self.decision.multi_label else others.max())
            return gradient_of(margin if wanted_class is None else -margin)

    @property
    def window(self) -> int:
        return reach_of(self.model, self.tokenizer)

    @property
    def text_window(self) -> int:
        return self.window

    def _identity(self) -> tuple[object, ...]:
        return self.classes, self.restorer is not None

    @torch_alone()
    def encode(self, inputs: Sequence[Texts]) -> list[Encoding]:
        if not inputs:
            return []
        window = self.text_window
        starts = (without_unread_end(texts, self.tokenizer, window) for texts in inputs)
        segment_texts = [list(segment) for segment in zip(*starts, strict=True)]
        encoded = self.tokenizer(
            *segment_texts, truncation=True, max_length=window, return_attention_mask=False
        )
        segments = encoded.get("token_type_ids")
        # XLNet gives its closing token a segment of its own, also after a single text.
        segments = segments if segments and (len(segment_texts) == 2 or any(segments[0])) else None
        return [
            Encoding(
                tuple(ids) or (self.model.config.pad_token_id,),
                tuple(segments[at] if segments else ()),
            )
            for at, ids in enumerate(encoded["input_ids"])
        ]

    def tensors(self, encodings: Sequence[Encoding]) -> Inputs:
        config, device = self.model.config, self.model.device
        on_left = getattr(config, "summary_type", None) == "last"  # XLNet reads the far end.
        ids, mask = padded([one.ids for one in encodings], config.pad_token_id, device, on_left)
        inputs = {"input_ids": ids, "attention_mask": mask}
        if encodings[0].segments:
            segments = [one.segments for one in encodings]
            inputs["token_type_ids"] = padded(segments, 0, device, on_left)[0]
        return inputs | side_inputs(self.tokenizer, ids)

    def forward(self, inputs: Inputs) -> torch.Tensor:
        if has_uneven_ends(self.model, inputs):
            logits = logits_at_last_end(self.model, inputs).float()
        else:
            logits = self.model(**inputs).logits.float()
        if len(self.classes) > self.model.config.num_labels:
            # Beside a logit of 0, the softmax of one logit is its sigmoid.
            return torch.cat([torch.zeros_like(logits), logits], dim=-1)
        return logits

    def loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        return self.loss_of(self.forward(inputs), labels)

    def loss_of(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """For a multi-label head, `labels` holds 1, 0, or -1 where the answer is unknown."""
        if not self.decision.multi_label:
            return cross_entropy(logits, labels)
        is_known = labels >= 0
        losses = binary_cross_entropy_with_logits(
            logits[:, : labels.shape[1]], labels.clamp_min(0).float(), reduction="none"
        )
        return (losses * is_known).mean()

    def margins(self, encodings: Sequence[Encoding], labels: Sequence[Any]) -> list[float]:
        rows = zip(self._without_noise(encodings), labels, strict=True)
        if not self.decision.multi_label:
            return [self.decision.lead(logits, label) for logits, label in rows]
        return [
            min(logits[at] * (2 * mark - 1) for at, mark in enumerate(marks) if mark >= 0)
            for logits, marks in rows
        ]

    @torch_alone()
    def logits(self, encodings: Sequence[Encoding], low_precision: bool = False) -> Logits:
        with self.noisy():
            return self._without_noise(encodings, low_precision)

    def _without_noise(self, encodings: Sequence[Encoding], low_precision: bool = False) -> Logits:
        logits = np.empty((len(encodings), len(self.classes)))
        lengths = [one.length for one in encodings]
        # Padding moves a sum's last bit, and bfloat16 would blow that up into another search.
        pads = self.on_gpu or not low_precision
        with inference(self.model, low_precision), first_token_only(self.model):
            for batch in batches_by_length(lengths, self.model.device, pads=pads):
                inputs = self.tensors([encodings[at] for at in batch])
                logits[batch] = self.forward(inputs).cpu().numpy()
        return logits

    @torch_alone()
    def visible(self, texts: Texts) -> tuple[int, ...]:
        whole = tuple(map(len, texts))
        if not self.tokenizer.is_fast:
            return whole
        starts = without_unread_end(texts, self.tokenizer, self.text_window)
        encoded = self.tokenizer(
            *starts, truncation=True, max_length=self.text_window, return_offsets_mapping=True
        )
        if len(encoded["input_ids"]) < self.text_window or self.tokenizer.truncation_side == "left":
            return whole
        owners = list(zip(encoded.sequence_ids(), encoded["offset_mapping"], strict=True))
        return tuple(
            max((end for owner, (_, end) in owners if owner == segment), default=0)
            for segment in range(len(texts))
        )
