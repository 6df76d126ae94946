"""A masked language model that judges single characters, for the Chinese restorer and CVGI."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from inure.errors import InputError
from inure.languages.chinese.script import is_han
from inure.models.compute.batching import batches_by_length
from inure.models.compute.forward import logits_at, side_inputs
from inure.models.compute.inference import inference
from inure.models.hub import pretrained_tokenizer, pretrained_with_head
from inure.models.network import Network
from inure.runtime.batching import Ids
from inure.runtime.characters import CharacterReader, Pieces, SpecialTokens
from inure.runtime.threads import torch_alone

DEFAULT = "google-bert/bert-base-chinese"

_WINDOW = 126


def is_masked_lm(config: Any) -> bool:
    return any(name.endswith(("MaskedLM", "PreTraining")) for name in config.architectures or ())


def has_chinese_tokens(tokenizer: Any) -> bool:
    return any(map(is_han, tokenizer.get_vocab()))


class CharacterModel(CharacterReader):
    def __init__(self, model: Any, tokenizer: Any, name: str) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.name = name
        kinds = ("cls", "sep", "mask", "unk", "pad")
        special = SpecialTokens(*(getattr(tokenizer, f"{kind}_token_id") for kind in kinds))
        super().__init__(special, min(_WINDOW, model.config.max_position_embeddings - 4))

    @classmethod
    def load(cls, name: str, device: torch.device) -> "CharacterModel":
        model = pretrained_with_head("AutoModelForMaskedLM", name, "masked-LM")
        tokenizer = pretrained_tokenizer(name)
        needed = (tokenizer.mask_token_id, tokenizer.cls_token_id, tokenizer.sep_token_id)
        if None in needed or not has_chinese_tokens(tokenizer):
            raise InputError(
                f"{name} is not a masked language model with a token for each Chinese character. "
                f"Name one such as {DEFAULT}."
            )
        return cls(model.to(device), tokenizer, name)

    @classmethod
    def for_classifier(cls, classifier: Network, name: str | None) -> "CharacterModel":
        """The named model; else the classifier's own, if it began as one; else the default."""
        is_own = is_masked_lm(classifier.model.config) and has_chinese_tokens(classifier.tokenizer)
        return cls.load(name or (classifier.name if is_own else DEFAULT), classifier.model.device)

    def log_probabilities(self, rows: Sequence[Pieces], where: Ids) -> NDArray[np.float32]:
        places = torch.from_numpy(where).to(self.model.device).unbind(1)
        with torch_alone(), inference(self.model):
            logits = logits_at(self.model, self.tensors(rows), places).float()
        return logits.log_softmax(-1).cpu().numpy()

    def tensors(self, rows: Sequence[Pieces]) -> dict[str, torch.Tensor]:
        ids, mask = map(torch.from_numpy, self.ids_and_mask(rows))
        inputs = {"input_ids": ids, "attention_mask": mask, **side_inputs(self.tokenizer, ids)}
        return {key: tensor.to(self.model.device) for key, tensor in inputs.items()}

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        return batches_by_length(lengths, self.model.device)

    def _tokens(self, piece: str) -> list[tuple[str, int]]:
        with torch_alone():
            tokens = self.tokenizer.tokenize(piece)
        return list(zip(tokens, self.tokenizer.convert_tokens_to_ids(tokens), strict=True))
