"""`inure.load` and `inure.predict`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inure.data.columns import Columns
from inure.data.dialogues import Exchange, from_history
from inure.data.rows import Row, stream_rows
from inure.data.sources import Data
from inure.errors import InputError
from inure.models.classifier.model import Classifier
from inure.models.compute.batching import within_memory
from inure.models.loading import load_network
from inure.models.network import Network
from inure.models.replies.model import ReplyModel
from inure.spans import TEXT_FIELDS, Texts, named

_ROWS_AT_ONCE = 1024

Inputs = str | Iterable[str | Sequence[str]]


class Model:
    """A classifier or a reply model with all of its defence. Make one with `inure.load`."""

    def __init__(self, network: Network) -> None:
        self._network = network

    @property
    def labels(self) -> list[str]:
        return list(self._network.classes) if isinstance(self._network, Classifier) else []

    def __call__(self, texts: Inputs) -> NDArray[np.float64]:
        """Probabilities: a row for each text or pair, and a column for each of `labels`."""
        if not isinstance(self._network, Classifier):
            raise InputError(f"{self._network.name} writes text and has no labels. Use predict().")
        logits = self._network.logits(self._network.encode(_as_inputs(texts)))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, texts: Inputs) -> list[dict[str, Any]]:
        """`{"text", "label", "score"}` for each text or pair.

        From a model that writes text, `{"text", "reply"}` for each text or list of turns.
        """
        inputs, labels = _as_inputs(texts), self.labels
        if isinstance(self._network, ReplyModel):
            return _replies(self._network, [from_history(turns, "", None) for turns in inputs])
        return [
            {**named(TEXT_FIELDS, one), "label": labels[row.argmax()], "score": float(row.max())}
            for one, row in zip(inputs, self(inputs), strict=True)
        ]


def load(model: Any, *, tokenizer: Any = None, device: str | None = None) -> Model:
    """Load a hardened folder with its defence, or any other transformers model."""
    return Model(load_network(model, tokenizer, device))


def predict(
    model: Any,
    data: Data,
    *,
    tokenizer: Any = None,
    rows: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str = "utf-8",
    device: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield `{"text", "label", "score"}`, or `{"text", "reply"}`, for each row of the data."""
    read = stream_rows(data, Columns(text, text_pair), encoding, rows)
    network = load_network(model, tokenizer, device)

    def predicted(chunk: Sequence[Row]) -> list[dict[str, Any]]:
        if not isinstance(network, ReplyModel):
            return Model(network).predict([row.texts for row in chunk])
        exchanges = (
            Exchange.of(row.input) if row.context else from_history(row.texts, "", None)
            for row in chunk
        )
        return _replies(network, list(exchanges))

    chunks = iter(lambda: list(islice(read, _ROWS_AT_ONCE)), [])
    return (prediction for chunk in chunks for prediction in within_memory(predicted, chunk))


def _replies(reply_model: ReplyModel, exchanges: Sequence[Exchange]) -> list[dict[str, Any]]:
    replies = reply_model.replies(
        reply_model.encode([(one.turn, *one.context) for one in exchanges])
    )
    return [
        {"text": one.turn, "reply": reply} for one, reply in zip(exchanges, replies, strict=True)
    ]


def _as_inputs(texts: Inputs) -> list[Texts]:
    items = [texts] if isinstance(texts, str) else texts
    return [(item,) if isinstance(item, str) else tuple(item) for item in items]
