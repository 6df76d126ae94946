"""Inputs grouped by length, to a budget of tokens."""

from collections.abc import Iterator, Sequence

import torch

_TOKENS_A_BATCH_ON_CPU, _TOKENS_A_BATCH_ON_GPU = 2048, 32768
_PADDING_SHARE_OF_BUDGET = 0.025


def batches_by_length(lengths: Sequence[int], device: torch.device) -> Iterator[list[int]]:
    budget = _TOKENS_A_BATCH_ON_CPU if device.type == "cpu" else _TOKENS_A_BATCH_ON_GPU
    batch: list[int] = []
    real_tokens = 0
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = lengths[at] * len(batch) - real_tokens
        is_full = lengths[at] * (len(batch) + 1) > budget
        if batch and (is_full or padding > _PADDING_SHARE_OF_BUDGET * budget):
            yield batch
            batch, real_tokens = [], 0
        batch.append(at)
        real_tokens += lengths[at]
    if batch:
        yield batch
