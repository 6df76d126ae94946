"""Forward passes without gradients, in half precision or on the faster CPU back end."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

from inure.models.onednn import OneDnnLinear, gains_in


@contextmanager
def inference(model: Any, is_rough: bool = False) -> Iterator[None]:
    with torch.inference_mode(), _back_end(model, is_rough):
        yield


def may_be_rough() -> bool:
    return os.environ.get("INURE_FULL_PRECISION") != "1"


def is_rough_on_cpu(model: Any) -> bool:
    return may_be_rough() and gains_in(torch.bfloat16, model)


def _back_end(model: Any, is_rough: bool) -> AbstractContextManager[Any]:
    if is_rough and gains_in(torch.bfloat16, model):
        return OneDnnLinear(torch.bfloat16)
    if is_rough and model.dtype == torch.float32:
        return torch.autocast(model.device.type, torch.float16)
    return OneDnnLinear() if gains_in(torch.float32, model) else nullcontext()
