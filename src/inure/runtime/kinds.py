"""Telling what kind of thing a user passed as a model, without importing torch for it."""

import os
import sys
from typing import Any


def is_name(model: Any) -> bool:
    return isinstance(model, str | os.PathLike)


def model_and_tokenizer(model: Any, tokenizer: Any = None) -> tuple[Any, Any]:
    if isinstance(model, tuple) and len(model) == 2:
        return model
    # A user's own wrapper may clean the text first, so it is called and never unwrapped.
    has_own_code = callable(model) or hasattr(model, "predict")
    is_stock = type(model).__module__.startswith("transformers.pipelines")
    if hasattr(model, "model") and hasattr(model, "tokenizer") and (is_stock or not has_own_code):
        return model.model, model.tokenizer
    return model, tokenizer


def is_network(model: Any) -> bool:
    """Whether it is a loaded transformers model, alone, with its tokenizer or in a pipeline."""
    torch, inner = sys.modules.get("torch"), model_and_tokenizer(model)[0]
    is_module = torch is not None and isinstance(inner, torch.nn.Module)
    return is_module and hasattr(inner, "config") and not hasattr(inner, "tokenizer")
