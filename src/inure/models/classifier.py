"""A transformers classifier as a victim, with the restorer that may stand in front of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from inure.errors import InputError
from inure.models.victim import Logits
from inure.restoring.english import EnglishRestorer
from inure.seeds import fingerprint
from inure.spans import Texts

Encoding = tuple[tuple[int, ...], tuple[int, ...]]
"""Token ids, and segment ids where a pair needs them."""

_TOKENS_A_BATCH_ON_CPU, _TOKENS_A_BATCH_ON_GPU = 2048, 32768
_PADDING_SHARE_OF_BUDGET = 0.025
_WINDOW_IF_UNSTATED = 512


@dataclass
class Classifier:
    name: str
    model: Any
    tokenizer: Any
    restorer: EnglishRestorer | None = None
    trained_on: Sequence[str] = ()
    """The edits that its training used, as far as inure knows."""
    classes: Sequence[str] = field(init=False)
    unknown_token: str = field(init=False)

    def __post_init__(self) -> None:
        config, tokenizer = self.model.config, self.tokenizer
        if config.num_labels < 2 or config.problem_type not in (
            None,
            "single_label_classification",
        ):
            head = "multi-label" if "multi" in (config.problem_type or "") else "regression"
            raise InputError(f"{self.name} has a {head} head. inure needs one label for each text.")
        self.classes = [str(config.id2label[index]) for index in range(config.num_labels)]
        # A decoder finds its last token by the padding id, and GPT-2 comes without one.
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
        if getattr(config, "pad_token_id", None) is None:
            config.pad_token_id = tokenizer.pad_token_id
        is_distinct = tokenizer.unk_token not in (None, tokenizer.pad_token, tokenizer.eos_token)
        self.unknown_token = tokenizer.unk_token if is_distinct else ""
        self.model.eval()

    @property
    def window(self) -> int:
        stated = self.tokenizer.model_max_length
        positions = getattr(self.model.config, "max_position_embeddings", -1)
        if positions < 1:
            return stated if stated < 1_000_000 else _WINDOW_IF_UNSTATED
        # RoBERTa's positions start after its padding index.
        embeddings = getattr(self.model.base_model, "embeddings", None)
        padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
        return min(stated, positions if padding is None else positions - padding - 1)

    def fingerprint(self) -> str:
        samples = [weights.flatten()[-8:].tolist() for weights in self.model.parameters()]
        return fingerprint(samples, self.classes, self.restorer is not None)

    def encode(self, inputs: Sequence[Texts]) -> list[Encoding]:
        if self.restorer:
            inputs = [self.restorer.restore(texts) for texts in inputs]
        return self.tokenize(inputs)

    def tokenize(self, inputs: Sequence[Texts]) -> list[Encoding]:
        """Encode without restoring."""
        if not inputs:
            return []
        halves = [list(half) for half in zip(*inputs, strict=True)]
        encoded = self.tokenizer(
            *halves, truncation=True, max_length=self.window, return_attention_mask=False
        )
        segments = encoded.get("token_type_ids") if len(halves) == 2 else None
        return [
            (
                tuple(ids) or (self.model.config.pad_token_id,),
                tuple(segments[at] if segments else ()),
            )
            for at, ids in enumerate(encoded["input_ids"])
        ]

    def tensors(self, encodings: Sequence[Encoding]) -> dict[str, torch.Tensor]:
        lengths = np.array([len(ids) for ids, _ in encodings])
        real = np.arange(lengths.max()) < lengths[:, None]
        if getattr(self.model.config, "summary_type", None) == "last":  # XLNet reads the far end.
            real = real[:, ::-1]
        arrays = {"attention_mask": real.astype(np.int64)}
        padding = {"input_ids": self.model.config.pad_token_id, "token_type_ids": 0}
        for part, (key, filler) in enumerate(padding.items()):
            if encodings[0][part]:
                arrays[key] = np.full(real.shape, filler, dtype=np.int64)
                arrays[key][real] = [value for encoding in encodings for value in encoding[part]]
        return {key: torch.from_numpy(array).to(self.model.device) for key, array in arrays.items()}

    def logits(self, encodings: Sequence[Encoding]) -> Logits:
        logits = np.empty((len(encodings), len(self.classes)))
        with torch.inference_mode():
            for batch in self._batches([len(ids) for ids, _ in encodings]):
                output = self.model(**self.tensors([encodings[at] for at in batch]))
                logits[batch] = output.logits.float().cpu().numpy()
        return logits

    def visible(self, texts: Texts) -> tuple[int, ...]:
        whole = tuple(map(len, texts))
        if not self.tokenizer.is_fast:
            return whole
        encoded = self.tokenizer(
            *texts, truncation=True, max_length=self.window, return_offsets_mapping=True
        )
        if len(encoded["input_ids"]) < self.window or self.tokenizer.truncation_side == "left":
            return whole
        owners = list(zip(encoded.sequence_ids(), encoded["offset_mapping"], strict=True))
        return tuple(
            max((end for owner, (_, end) in owners if owner == half), default=0)
            for half in range(len(texts))
        )

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Positions grouped by length, to a budget of tokens."""
        on_cpu = self.model.device.type == "cpu"
        budget = _TOKENS_A_BATCH_ON_CPU if on_cpu else _TOKENS_A_BATCH_ON_GPU
        batch: list[int] = []
        real_tokens = 0
        for at in sorted(range(len(lengths)), key=lengths.__getitem__):
            padding = lengths[at] * len(batch) - real_tokens
            is_full = lengths[at] * (len(batch) + 1) > budget
            if batch and (is_full or padding > _PADDING_SHARE_OF_BUDGET * budget):
                yield batch
                batch, real_tokens = [], 0
            batch.append(at)
            real_tokens += lengths[at]
        if batch:
            yield batch
