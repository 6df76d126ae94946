"""Dropout and attention for training on a CPU.

There torch spends a quarter of a bfloat16 step on its masks.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_LEVELS = 2**16
_LONGEST_UNFUSED = 256


class CheapDropout(TorchFunctionMode):
    """The model itself is not touched, and torch's seed still decides every mask."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        options = kwargs or {}
        if function is functional.dropout and options["training"] and 0 < options["p"] < 1:
            return dropout(args[0], options["p"])
        if function is functional.scaled_dot_product_attention and _is_plain(args, options):
            mask, scale = options.get("attn_mask"), options.get("scale")
            return attention(args[0], args[1], args[2], mask, scale, options.get("dropout_p", 0))
        return function(*args, **options)


def dropout(states: torch.Tensor, share: float) -> torch.Tensor:
    """Each 64 random bits decide four numbers."""
    count, source = states.numel(), np.random.SFC64(int(torch.randint(2**62, ())))
    draws = source.random_raw(count // 4 + 1).view(np.uint16)[:count]
    is_kept = torch.from_numpy((draws >= round(share * _LEVELS)).view(np.uint8))
    return states * is_kept.view(states.shape).to(states.dtype) * (1 / (1 - share))


def attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor | None,
    scale: float | None,
    share: float,
) -> torch.Tensor:
    scores = (query @ key.transpose(-1, -2)).float() * (scale or query.shape[-1] ** -0.5)
    if mask is not None:
        lowest = torch.finfo(scores.dtype).min
        scores = scores + (torch.where(mask, 0.0, lowest) if mask.dtype == torch.bool else mask)
    weights = scores.softmax(dim=-1).to(value.dtype)
    return (dropout(weights, share) if share else weights) @ value


def _is_plain(args: Any, options: dict[str, Any]) -> bool:
    if len(args) != 3 or options.get("is_causal") or options.get("enable_gqa"):
        return False
    if share := options.get("dropout_p", 0):
        return share < 1
    # On short texts, the backward pass of torch's fused bfloat16 kernel takes 3 to 6 times as long.
    key = args[1]
    return key.requires_grad and key.dtype == torch.bfloat16 and key.shape[-2] <= _LONGEST_UNFUSED
