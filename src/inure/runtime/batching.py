"""Inputs grouped by length, and padded."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]


def by_length(lengths: Sequence[int], tokens: int, most_padding: float) -> Iterator[list[int]]:
    """The places of each batch's inputs. Only a single input may be over the budget of `tokens`."""
    batch: list[int] = []
    real_tokens = 0
    for at in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = lengths[at] * len(batch) - real_tokens
        if batch and (lengths[at] * (len(batch) + 1) > tokens or padding > most_padding):
            yield batch
            batch, real_tokens = [], 0
        batch.append(at)
        real_tokens += lengths[at]
    if batch:
        yield batch


def padded_ids(
    rows: Sequence[Sequence[int]], filler: int, on_left: bool = False
) -> tuple[Ids, Ids]:
    """The rows as one array, and the mask of what is not padding."""
    lengths = np.array([len(row) for row in rows])
    real = (np.arange(lengths.max()) < lengths[:, None])[:, :: -1 if on_left else 1]
    values = np.full(real.shape, filler, dtype=np.int64)
    values[real] = [value for row in rows for value in row]
    return values, real.astype(np.int64)
