"""Linear layers through oneDNN, on the processors where that beats torch's default.

It calls two private operators of torch, which on small batches are a third faster than the public
`Tensor.to_mkldnn`. A release that they have not been tested with gets torch's own linear layers.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

from inure.environment import default_variables

_IS_TESTED_TORCH = torch.__version__ < "2.14.0.dev0"  # torch compares these as versions.
_LEAST_WIDTH = 128  # A narrower model spends its time outside the matrix products.
_USUAL_ROWS = 256
_MOST_BYTES_KEPT = 2**31

# oneDNN, and torch above it, each keep a kernel for the last 1,024 tensor shapes. Batches of text
# have ever new shapes, and those long-lived kernels pin freed memory. Both read this on first use.
_SMALL_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "16", "LRU_CACHE_CAPACITY": "16"}


@cache
def is_faster_in(dtype: torch.dtype) -> bool:
    cpu = torch.cpu.get_capabilities()
    if not torch.backends.mkldnn.is_available():
        return False
    if dtype == torch.bfloat16:
        return cpu.get("avx512_bf16", False)
    # MKL, torch's default, leaves AVX-512 unused on AMD processors.
    return "AMD" in cpu.get("cpu_name", "") and cpu.get("avx512_f", False)


def is_wide_on_cpu(model: Any) -> bool:
    is_wide = getattr(model.config.get_text_config(), "hidden_size", 0) >= _LEAST_WIDTH
    return is_wide and model.device.type == "cpu"


def gains_in(dtype: torch.dtype, model: Any) -> bool:
    return is_wide_on_cpu(model) and is_faster_in(dtype)


class _PackedWeights:
    """Copies in oneDNN's own layout. Making one costs as much as a short text's product."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._kept: dict[tuple[int, torch.dtype], tuple[torch.Tensor, torch.Tensor]] = {}

    def of(self, weight: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
        """Once the room is used up, the weight in torch's layout."""
        key, size = (id(weight), dtype), weight.numel() * dtype.itemsize
        if key not in self._kept:
            if size > self._room:
                return weight.to(dtype)
            self._room -= size
            packed = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), _USUAL_ROWS)
            self._kept[key] = packed, weight  # While the weight lives, no other gets its id.
        return self._kept[key][0]


_packed: ContextVar[_PackedWeights | None] = ContextVar("packed weights", default=None)


def small_kernel_caches() -> AbstractContextManager[None]:
    return default_variables(_SMALL_KERNEL_CACHES)


@contextmanager
def weights_kept_packed() -> Iterator[None]:
    """No weight may change in here."""
    token = _packed.set(_packed.get() or _PackedWeights(_MOST_BYTES_KEPT))
    try:
        with small_kernel_caches():
            yield
    finally:
        _packed.reset(token)


class OneDnnLinear(TorchFunctionMode):
    """The model itself is not touched. Unlike autocast, it leaves attention in float32."""

    def __init__(self, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self._dtype, self._weights = dtype, _packed.get() or _PackedWeights(0)

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is not linear or kwargs:
            return function(*args, **(kwargs or {}))
        product = self._linear if _fits(*args[:2]) else linear
        states = args[0]
        if self._dtype == torch.bfloat16 and states.ndim > 1 and states.shape[:-1].numel() == 1:
            # One row has a kernel of its own, whose last bit differs. Rounding would blow that up,
            # and a text's score would depend on its batch.
            return product(torch.cat([states, states]), *args[1:])[:1]
        return product(*args)

    def _linear(
        self, states: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None
    ) -> torch.Tensor:
        own = (states.to(self._dtype), self._weights.of(weight, self._dtype))
        shift = None if bias is None else bias.to(self._dtype)
        return torch.ops.mkldnn._linear_pointwise(*own, shift, "none", [], "").float()


def _fits(states: torch.Tensor, weight: torch.Tensor) -> bool:
    return (
        _IS_TESTED_TORCH
        and type(weight) is torch.nn.Parameter  # A quantised weight is a subclass.
        and states.dtype == weight.dtype == torch.float32
        and states.numel() > 0
        and min(weight.shape) >= _LEAST_WIDTH  # So a classifier's head is never rounded.
        and not torch.is_autocast_enabled("cpu")
    )
