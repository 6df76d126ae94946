"""Forward passes without gradients, in half precision or on the faster CPU back end."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import torch
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

from inure.models.bfloat16 import LEAST_WIDTH, Bfloat16Linear, fits_onednn, gains_from_bfloat16

# oneDNN, and torch above it, each keep a kernel for the last 1,024 tensor shapes. Batches of text
# have ever new shapes, and those long-lived kernels pin freed memory. Both read this on first use.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "16")


@contextmanager
def inference(model: Any, is_rough: bool = False) -> Iterator[None]:
    if is_rough and gains_from_bfloat16(model):
        with torch.inference_mode(), Bfloat16Linear():
            yield
        return
    if is_rough and model.dtype == torch.float32:
        with torch.inference_mode(), torch.autocast(model.device.type, torch.float16):
            yield
        return
    is_wide = getattr(model.config, "hidden_size", 0) >= LEAST_WIDTH
    gains = is_wide and model.device.type == "cpu" and onednn_is_faster()
    with torch.inference_mode(), OneDnnLinear() if gains else nullcontext():
        yield


@cache
def onednn_is_faster() -> bool:
    """MKL, torch's default, leaves AVX-512 unused on AMD processors."""
    cpu = torch.cpu.get_capabilities()
    is_amd = "AMD" in cpu.get("cpu_name", "")
    return is_amd and cpu.get("avx512_f", False) and torch.backends.mkldnn.is_available()


class OneDnnLinear(TorchFunctionMode):
    """Linear layers through oneDNN, still in float32. The model itself is not touched."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is linear and not kwargs and fits_onednn(*args[:2]):
            return linear(args[0].to_mkldnn(), *args[1:]).to_dense()
        return function(*args, **(kwargs or {}))
