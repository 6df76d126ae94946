"""Two things that a forward pass may need beyond token ids."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import torch


def logits_at(
    model: Any, inputs: Mapping[str, torch.Tensor], where: Any, **options: Any
) -> torch.Tensor:
    """A language model's logits at `where` alone: projecting onto the vocabulary is costly."""
    head = model.get_output_embeddings()
    with head.register_forward_pre_hook(lambda _, states: (states[0][where],)):
        return model(**inputs, **options).logits


def side_inputs(tokenizer: Any, ids: torch.Tensor) -> dict[str, torch.Tensor]:
    """RoCBert also reads each token's shape and sound."""
    if not hasattr(tokenizer, "convert_tokens_to_shape_ids"):
        return {}
    tables = _side_tables(tokenizer)
    # CVGI's tags lie beyond the vocabulary.
    ids = torch.where(ids < len(tokenizer), ids, tokenizer.unk_token_id)
    return {key: table.to(ids.device)[ids] for key, table in tables.items()}


@lru_cache(maxsize=4)
def _side_tables(tokenizer: Any) -> dict[str, torch.Tensor]:
    # Its tokenizer gives [CLS] and [SEP] the shape and sound of the unknown token.
    frame = (tokenizer.cls_token, tokenizer.sep_token)
    tokens = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    tokens = [tokenizer.unk_token if token in frame else token for token in tokens]
    return {
        "input_shape_ids": torch.tensor(tokenizer.convert_tokens_to_shape_ids(tokens)),
        "input_pronunciation_ids": torch.tensor(
            tokenizer.convert_tokens_to_pronunciation_ids(tokens)
        ),
    }
