"""What an attack may know about a model."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from inure.spans import Texts

Logits = NDArray[np.float64]


class Victim(Protocol):
    name: str
    unknown_token: str
    """What stands in for a word whose importance is measured. Empty means deletion."""

    @property
    def has_flat_scores(self) -> bool:
        """Whether its answers are too flat for a search to follow."""

    @property
    def on_gpu(self) -> bool: ...

    @property
    def classes(self) -> Sequence[str]: ...

    def fingerprint(self) -> str:
        """Changes when the model does, as far as that can be told."""

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        """Hashable encodings. Inputs that the model cannot tell apart get equal ones."""

    def logits(self, encodings: Sequence[Any], low_precision: bool = False) -> Logits:
        """A row for each encoding, and a column for each class. Rough ones may be less precise."""

    def visible(self, texts: Texts) -> tuple[int, ...]:
        """How many characters of each text fit into the model's window."""


def margin(logits: Logits, true_class: int) -> float:
    """The true class's lead over its best rival. Unlike a probability, it never saturates."""
    scores = logits.tolist()
    return scores.pop(true_class) - max(scores)
