"""A transformers classifier as a victim, with the restorer that may stand in front of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch

from inure.errors import InputError
from inure.models.batching import batches_by_length
from inure.models.forward import side_inputs
from inure.models.hub import weights_fingerprint
from inure.models.inference import inference
from inure.models.victim import Logits
from inure.restoring.restorer import Restorer
from inure.seeds import fingerprint
from inure.spans import Texts

_WINDOW_IF_UNSTATED = 512


class Span(NamedTuple):
    """One path of CVGI's postfix: a tag, a candidate's token and the closing tag."""

    start: int
    end: int
    """The suspect's tokens."""
    tag: int
    token: int


class Encoding(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...] = ()
    spans: tuple[Span, ...] = ()

    @property
    def length(self) -> int:
        return len(self.ids) + 3 * len(self.spans)


@dataclass
class Classifier:
    name: str
    model: Any
    tokenizer: Any
    restorer: Restorer | None = None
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
    def is_blind(self) -> bool:
        return False

    @property
    def on_gpu(self) -> bool:
        return self.model.device.type == "cuda"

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
        return fingerprint(weights_fingerprint(self.model), self.classes, self.restorer is not None)

    def encode(self, inputs: Sequence[Texts]) -> list[Encoding]:
        return self.tokenize(self.restorer.restore(inputs) if self.restorer else inputs)

    def restored(self, texts: Texts) -> Texts | None:
        """What its defence takes the texts to mean, if it has one that says."""
        return self.restorer.restore([texts])[0] if self.restorer else None

    def without_inure(self) -> "Classifier | None":
        """What plain transformers loads from its folder, unless that is all of it."""
        return self._weights_alone() if self.restorer else None

    def _weights_alone(self) -> "Classifier":
        name = f"{self.name}, loaded by plain transformers"
        return Classifier(name, self.model, self.tokenizer, trained_on=self.trained_on)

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
            Encoding(
                tuple(ids) or (self.model.config.pad_token_id,),
                tuple(segments[at] if segments else ()),
            )
            for at, ids in enumerate(encoded["input_ids"])
        ]

    def tensors(self, encodings: Sequence[Encoding]) -> dict[str, torch.Tensor]:
        lengths = np.array([len(encoding.ids) for encoding in encodings])
        real = np.arange(lengths.max()) < lengths[:, None]
        if getattr(self.model.config, "summary_type", None) == "last":  # XLNet reads the far end.
            real = real[:, ::-1]
        arrays = {"attention_mask": real.astype(np.int64)}
        arrays["input_ids"] = np.full(real.shape, self.model.config.pad_token_id, dtype=np.int64)
        arrays["input_ids"][real] = [one for encoding in encodings for one in encoding.ids]
        if encodings[0].segments:
            arrays["token_type_ids"] = np.zeros(real.shape, dtype=np.int64)
            arrays["token_type_ids"][real] = [one for each in encodings for one in each.segments]
        inputs = {key: torch.from_numpy(one).to(self.model.device) for key, one in arrays.items()}
        return inputs | side_inputs(self.tokenizer, inputs["input_ids"])

    def logits(self, encodings: Sequence[Encoding], is_rough: bool = False) -> Logits:
        logits = np.empty((len(encodings), len(self.classes)))
        with inference(self.model, is_rough):
            for batch in batches_by_length([one.length for one in encodings], self.model.device):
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
