"""What a method is, and what the loop hands it."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Annotated, Any, ClassVar

import torch
from pydantic import BeforeValidator

from inure.edits.catalogue import checked_edits
from inure.models.classifier import Classifier, Encoding
from inure.settings import Settings
from inure.spans import Texts

EditNames = Annotated[tuple[str, ...], BeforeValidator(checked_edits)]


@dataclass(frozen=True)
class Batch:
    texts: list[Texts]
    labels: torch.Tensor
    rng: Random


class Method:
    """Ordinary fine-tuning. A method overrides the steps in which it differs."""

    settings_class: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: Any, classifier: Classifier, texts: Sequence[Texts]) -> None:
        """Prepare `classifier` in place, or raise `InputError` if the method cannot train it."""
        self.settings = settings
        self.classifier = classifier

    def loss(self, model: torch.nn.Module, batch: Batch) -> torch.Tensor:
        """The batch's mean loss. `model` is the classifier's, as the loop has wrapped it."""
        return self.task_loss(model, self.classifier.encode(batch.texts), batch.labels)

    def after_step(self) -> None:
        """Called once for each optimiser step, however many batches it accumulated."""

    def log(self) -> dict[str, Any]:
        """What happened since the last call. A `warning` is shown to the user."""
        return {}

    def state(self) -> dict[str, Any]:
        """What resuming needs besides the classifier and its optimiser."""
        return {}

    def load_state(self, state: dict[str, Any]) -> None:
        """The reverse of `state`."""

    def task_loss(
        self, model: torch.nn.Module, encodings: Sequence[Encoding], labels: torch.Tensor
    ) -> torch.Tensor:
        logits = model(**self.classifier.tensors(encodings)).logits
        return torch.nn.functional.cross_entropy(logits.float(), labels)

    def record_edits(self, edits: Sequence[str]) -> None:
        self.classifier.trained_on = sorted({*self.classifier.trained_on, *edits})
