"""`inure.load` and `inure.predict`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inure.data.columns import Columns
from inure.data.rows import stream_rows
from inure.data.sources import Data
from inure.models.classifier import Classifier
from inure.models.loading import load_classifier
from inure.spans import TEXT_FIELDS, Texts, named

_ROWS_AT_ONCE = 1024

Inputs = str | Iterable[str | Sequence[str]]


class Model:
    """A classifier with all of its defence. Make one with `inure.load`."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    @property
    def labels(self) -> list[str]:
        return list(self._classifier.classes)

    def __call__(self, texts: Inputs) -> NDArray[np.float64]:
        """Probabilities: a row for each text or pair, and a column for each of `labels`."""
        logits = self._classifier.logits(self._classifier.encode(_as_inputs(texts)))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, texts: Inputs) -> list[dict[str, Any]]:
        """`{"text", "label", "score"}` for each text or pair."""
        inputs, labels = _as_inputs(texts), self.labels
        return [
            {**named(TEXT_FIELDS, one), "label": labels[row.argmax()], "score": float(row.max())}
            for one, row in zip(inputs, self(inputs), strict=True)
        ]


def load(model: Any, *, tokenizer: Any = None, device: str | None = None) -> Model:
    """Load a hardened folder with its restorer, or any other transformers classifier."""
    return Model(load_classifier(model, tokenizer, device))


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
    """Yield `{"text", "label", "score"}` for each row of a file, a frame or a list."""
    inputs = (row.texts for row in stream_rows(data, Columns(text, text_pair), encoding, rows))
    loaded = load(model, tokenizer=tokenizer, device=device)
    chunks = iter(lambda: list(islice(inputs, _ROWS_AT_ONCE)), [])
    return (prediction for chunk in chunks for prediction in loaded.predict(chunk))


def _as_inputs(texts: Inputs) -> list[Texts]:
    items = [texts] if isinstance(texts, str) else texts
    return [(item,) if isinstance(item, str) else tuple(item) for item in items]
