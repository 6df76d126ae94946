"""What a method is, and what the loop hands it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Annotated, Any, ClassVar, Literal

import torch
from pydantic import BeforeValidator

from inure.edits.catalogue import checked_edits
from inure.models.classifier import Classifier, Encoding
from inure.settings import Settings
from inure.spans import Texts
from inure.training.settings import TrainerSettings

_CACHED_BATCHES = 2000

EditNames = Annotated[tuple[str, ...], BeforeValidator(checked_edits)]


@dataclass(frozen=True)
class Batch:
    texts: list[Texts]
    labels: torch.Tensor
    rng: Random


class Objective:
    """What the loop trains: a model, and a way to turn a batch into a loss."""

    settings_class: ClassVar[type[Settings]] = Settings

    @property
    def model(self) -> Any:
        raise NotImplementedError

    def loss(self, model: torch.nn.Module, batch: Batch) -> torch.Tensor:
        """The batch's mean loss. `model` is this objective's, as the loop has wrapped it."""
        raise NotImplementedError

    def after_step(self) -> None:
        """Called once for each optimiser step, however many batches it accumulated."""

    def log(self) -> dict[str, Any]:
        """What happened since the last call. A `warning` is shown to the user."""
        return {}

    def state(self) -> dict[str, Any]:
        """What resuming needs besides the model and its optimiser."""
        return {}

    def load_state(self, state: dict[str, Any]) -> None:
        """The reverse of `state`."""


class Method(Objective):
    """Ordinary fine-tuning. A method overrides the steps in which it differs."""

    language: ClassVar[Literal["chinese", "any"]] = "any"

    def __init__(self, settings: Any, classifier: Classifier, texts: Sequence[Texts]) -> None:
        """Adapt `classifier`, or raise `InputError` if the method cannot train it."""
        self.settings = settings
        self.classifier = classifier
        self._encoded: dict[tuple[Texts, ...], list[Encoding]] = {}

    @property
    def model(self) -> Any:
        return self.classifier.model

    def prepare(self, folder: Path, trainer: TrainerSettings, seed: int) -> None:
        """Long work that comes before fine-tuning. It is called again on resuming."""

    def loss(self, model: torch.nn.Module, batch: Batch) -> torch.Tensor:
        # Batches recur each epoch, and a defence may need a language model to encode one.
        key = tuple(batch.texts)
        encodings = self._encoded.get(key) or self.classifier.encode(batch.texts)
        if len(self._encoded) < _CACHED_BATCHES:
            self._encoded[key] = encodings
        return self.task_loss(model, encodings, batch.labels)

    def task_loss(
        self, model: torch.nn.Module, encodings: Sequence[Encoding], labels: torch.Tensor
    ) -> torch.Tensor:
        logits = model(**self.classifier.tensors(encodings)).logits
        return torch.nn.functional.cross_entropy(logits.float(), labels)

    def record_edits(self, edits: Sequence[str]) -> None:
        self.classifier.trained_on = sorted({*self.classifier.trained_on, *edits})


def with_defaults(settings: Any, defaults: Mapping[str, object]) -> Any:
    """The settings, with other defaults for the keys that the user left alone."""
    unset = {key: value for key, value in defaults.items() if key not in settings.model_fields_set}
    return settings.model_copy(update=unset)
