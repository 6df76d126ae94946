"""Inputs grouped by length, to a budget of tokens."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from inure.runtime.batching import by_length, padded_ids

_TOKENS_A_BATCH_ON_CPU, _TOKENS_A_BATCH_ON_GPU = 2048, 32768
_PADDING_SHARE_OF_BUDGET = 0.025
_PADDING_SHARE_IN_DECODING = 0.2
"""A decoding step reads all weights for one token a row, so it needs many rows."""

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def batches_by_length(
    lengths: Sequence[int], device: torch.device, decodes: bool = False, pads: bool = True
) -> Iterator[list[int]]:
    budget = _TOKENS_A_BATCH_ON_CPU if device.type == "cpu" else _TOKENS_A_BATCH_ON_GPU
    share = _PADDING_SHARE_IN_DECODING if decodes else _PADDING_SHARE_OF_BUDGET
    budget *= 2 if decodes else 1
    return by_length(lengths, budget, share * budget if pads else 0)


def padded(
    rows: Sequence[Sequence[int]], filler: int, device: torch.device, on_left: bool = False
) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows as one tensor, and the mask of what is not padding."""
    values, real = padded_ids(rows, filler, on_left)
    return torch.from_numpy(values).to(device), torch.from_numpy(real).to(device)


def is_out_of_memory(error: BaseException) -> bool:
    """On a CPU and on Apple's GPUs, torch raises a plain RuntimeError."""
    is_named = any(words in str(error) for words in ("can't allocate memory", "out of memory"))
    return is_named or isinstance(error, MemoryError | torch.OutOfMemoryError)


def within_memory(
    work: Callable[[Sequence[Item]], Sequence[Answer]], items: Sequence[Item]
) -> list[Answer]:
    try:
        return list(work(items))
    except (RuntimeError, MemoryError) as error:
        if len(items) == 1 or not is_out_of_memory(error):
            raise
    middle = len(items) // 2
    return within_memory(work, items[:middle]) + within_memory(work, items[middle:])
