"""Linear layers in bfloat16, for searches on processors that multiply it twice as fast."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

LEAST_WIDTH = 128  # A narrower model spends its time outside the matrix products.
_USUAL_ROWS = 256

_Rounded = dict[torch.Tensor, tuple[torch.Tensor, torch.Tensor | None]]
_kept: ContextVar[_Rounded | None] = ContextVar("rounded weights", default=None)


@cache
def processor_has_bfloat16() -> bool:
    has_instructions = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return has_instructions and torch.backends.mkldnn.is_available()


def gains_from_bfloat16(model: Any) -> bool:
    is_wide = getattr(model.config, "hidden_size", 0) >= LEAST_WIDTH
    return is_wide and model.device.type == "cpu" and processor_has_bfloat16()


@contextmanager
def rounded_weights_kept() -> Iterator[None]:
    """Rounding costs as much as two short texts. No weight may change in here."""
    outer = _kept.get()
    _kept.set({})
    try:
        yield
    finally:
        _kept.set(outer)


class Bfloat16Linear(TorchFunctionMode):
    """Unlike autocast, it leaves attention and the head in float32, which thirds the error."""

    def __init__(self) -> None:
        super().__init__()
        kept = _kept.get()
        self._rounded = {} if kept is None else kept

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        fits = function is linear and not kwargs and fits_onednn(*args[:2])
        if fits and min(args[1].shape) >= LEAST_WIDTH:
            return self._linear(*args)
        return function(*args, **(kwargs or {}))

    def _linear(
        self, states: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None
    ) -> torch.Tensor:
        onednn = torch.ops.mkldnn
        if weight not in self._rounded:
            packed = onednn._reorder_linear_weight(weight.bfloat16(), _USUAL_ROWS)
            self._rounded[weight] = packed, None if bias is None else bias.bfloat16()
        rounded = self._rounded[weight]
        return onednn._linear_pointwise(states.bfloat16(), *rounded, "none", [], "").float()


def fits_onednn(states: torch.Tensor, weight: torch.Tensor) -> bool:
    return (
        type(weight) is torch.nn.Parameter  # A quantised weight is a subclass.
        and states.dtype == weight.dtype == torch.float32
        and states.numel() > 0
        and not torch.is_autocast_enabled("cpu")
    )
