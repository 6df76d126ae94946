"""The finder's odds inside the model: a suspect is read as a mixture of what it may stand for."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch

from inure.models.classifier.model import Encoding, Span
from inure.models.network import Inputs
from inure.numerics import softmax

MIXTURE = "mixture"
_DIGITS = 3
"""Shares are rounded, so that a text's encoding hardly ever depends on its batch."""
_LEAST_SHARE = 10.0**-_DIGITS


def with_shares(spans: Sequence[tuple[Span, float]]) -> list[Span]:
    """From each span's log-odds. The written token has log-odds of 0, and the remaining share."""
    candidates: defaultdict[int, list[tuple[Span, float]]] = defaultdict(list)
    for span, odds in spans:
        candidates[span.start].append((span, odds))
    return [
        span._replace(share=round(float(share), _DIGITS))
        for own in candidates.values()
        for (span, _), share in zip(
            own, softmax(np.array([0, *(odds for _, odds in own)]))[1:], strict=True
        )
    ]


def with_mixture(inputs: Inputs, encodings: Sequence[Encoding]) -> Inputs:
    """Adds the matrix that moves each suspect's embedding towards its candidates' in the postfix.

    A span draws attention in proportion to its share. So do the further tokens of a suspect that
    has several, such as pinyin, in proportion to the share of what is written.
    """
    rows, width = inputs["input_ids"].shape
    moves, weights = np.zeros((rows, width, width), np.float32), np.ones((rows, width), np.float32)
    for row, encoding in enumerate(encodings):
        starts = {span.start for span in encoding.spans}
        for number, span in enumerate(encoding.spans):
            tag, share = len(encoding.ids) + 3 * number, span.share or 0.0
            moves[row, span.start, tag + 1] += share
            moves[row, span.start, span.start] -= share
            weights[row, tag : tag + 3] = share
            weights[row, [at for at in range(span.start, span.end) if at not in starts]] -= share
    mask = inputs["attention_mask"]
    bias = torch.from_numpy(np.log(np.maximum(weights, _LEAST_SHARE))).to(mask)
    moving = torch.from_numpy(moves).to(mask)
    return inputs | {"attention_mask": mask + bias[:, None, None], MIXTURE: moving}


def mixed_in(embedding: Any, moves: torch.Tensor) -> AbstractContextManager[Any]:
    """It comes before other hooks, so that they shift or track what the model really reads."""
    return embedding.register_forward_hook(
        lambda _module, _ids, vectors: vectors + moves @ vectors, prepend=True
    )
