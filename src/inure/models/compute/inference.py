"""Forward passes without gradients, in half precision or on the faster CPU back end."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

from inure.models.compute.onednn import OneDnnLinear, gains_in, small_kernel_caches


@contextmanager
def inference(model: Any, low_precision: bool = False) -> Iterator[None]:
    with small_kernel_caches(), torch.inference_mode(), _back_end(model, low_precision):
        yield


def allows_low_precision() -> bool:
    return os.environ.get("INURE_FULL_PRECISION") != "1"


def low_precision_on_cpu(model: Any) -> bool:
    return allows_low_precision() and gains_in(torch.bfloat16, model)


def _back_end(model: Any, low_precision: bool) -> AbstractContextManager[Any]:
    if low_precision and gains_in(torch.bfloat16, model):
        return OneDnnLinear(torch.bfloat16)
    if low_precision and model.dtype == torch.float32:
        return torch.autocast(model.device.type, torch.float16)
    return OneDnnLinear() if gains_in(torch.float32, model) else nullcontext()
