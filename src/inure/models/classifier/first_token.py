"""A classifier that reads only [CLS] needs little of its last layer at the other positions."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch


class _LastLayer(NamedTuple):
    layers: str
    query: str
    others: tuple[str, ...]
    """Their output is added to all positions, which spreads it."""


_BERT = _LastLayer(
    "encoder.layer", "attention.self.query", ("attention.output.dense", "intermediate.dense")
)
_DISTILBERT = _LastLayer("transformer.layer", "attention.q_lin", ("attention.out_lin", "ffn.lin1"))
_KNOWN = {
    **{
        f"{family}ForSequenceClassification": _BERT
        for family in ("Bert", "Roberta", "XLMRoberta", "Electra")
    },
    "DistilBertForSequenceClassification": _DISTILBERT,
}


@contextmanager
def first_token_only(model: Any) -> Iterator[None]:
    """The same logits, with five sixths of the last layer's products left out."""
    kind = type(model)
    # A user's own class of that name may pool over all positions.
    known = _KNOWN.get(kind.__name__) if kind.__module__.startswith("transformers.") else None
    with ExitStack() as stack:
        if known and not model.config.chunk_size_feed_forward:
            layer = model.base_model.get_submodule(known.layers)[-1]
            query, lengths = layer.get_submodule(known.query), []

            def narrow(module: Any, inputs: Any) -> torch.Tensor:
                lengths.append(inputs[0].shape[1])
                return inputs[0][:, :1]

            def widen(module: Any, inputs: Any, output: torch.Tensor) -> torch.Tensor:
                return output.repeat(1, lengths[-1], 1)

            for module in (query, *map(layer.get_submodule, known.others)):
                stack.enter_context(module.register_forward_pre_hook(narrow))
            stack.enter_context(query.register_forward_hook(widen))
        yield
