"""BART and T5 classify at the last `</s>`, and refuse a batch in which one text has typed more."""

from typing import Any

import torch

from inure.models.network import Inputs


def has_uneven_ends(model: Any, inputs: Inputs) -> bool:
    if not (model.config.is_encoder_decoder and hasattr(model, "classification_head")):
        return False
    return len(_is_end(model, inputs).sum(dim=1).unique()) > 1


def logits_at_last_end(model: Any, inputs: Inputs) -> torch.Tensor:
    """What each row would get alone, in one pass."""
    model = getattr(model, "get_base_model", lambda: model)()  # Under a PEFT adapter
    ids = inputs["input_ids"]
    # BART makes its decoder's input itself.
    shifted = (
        {"decoder_input_ids": model._shift_right(ids)} if hasattr(model, "_shift_right") else {}
    )
    states = model.base_model(**inputs, **shifted, use_cache=False)[0]
    last = (_is_end(model, inputs) * torch.arange(ids.shape[1], device=ids.device)).argmax(dim=1)
    return model.classification_head(states[torch.arange(len(ids), device=ids.device), last])


def _is_end(model: Any, inputs: Inputs) -> torch.Tensor:
    return inputs["input_ids"] == model.config.eos_token_id
