"""What a method is, and what the loop hands it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import torch
from pydantic import BeforeValidator

from inure.models.classifier.first_token import first_token_only
from inure.models.network import Inputs, Network
from inure.perturbations.edits import checked_edits
from inure.runtime.stages import as_read
from inure.settings import Settings
from inure.text.spans import Texts
from inure.training.settings import TrainerSettings

_CACHED_BATCHES = 2000
SHIFT = "shift"
"""In a copy's inputs, what to add to its word embeddings."""

EditNames = Annotated[tuple[str, ...], BeforeValidator(checked_edits)]
Role = Literal["reading", "pre-training", "copies", "loss", "mask", "level", "noise"]


@dataclass(frozen=True)
class Batch:
    texts: list[Texts]
    labels: torch.Tensor
    rng: Random
    contexts: Sequence[Texts] = ()
    """For a reply model, each row's response and context, which are never edited."""
    targets: torch.Tensor | None = None
    """Under an anchor, the distributions to learn. An adversary still aims at the labels."""

    @classmethod
    def of(cls, item: Mapping[str, Any], device: torch.device, rng: Random) -> "Batch":
        labels = torch.tensor(item["labels"], device=device)
        targets = torch.tensor(item["targets"], device=device) if "targets" in item else None
        return cls(item["texts"], labels, rng, item.get("contexts", ()), targets)

    def with_context(self, row: int, texts: Texts) -> Texts:
        return texts + (self.contexts[row] if self.contexts else ())


class Copy(NamedTuple):
    """One view of a batch, and its weight in the loss."""

    inputs: Inputs
    labels: torch.Tensor
    weight: float


class Preparation(NamedTuple):
    folder: Path
    trainer: TrainerSettings
    seed: int
    batches: Sequence[dict[str, Any]]


class Measures:
    """Running means for the training log."""

    def __init__(self) -> None:
        self._values: defaultdict[str, list[float]] = defaultdict(list)

    def add(self, **values: float) -> None:
        for name, value in values.items():
            self._values[name].append(value)

    def taken(self) -> dict[str, Any]:
        values, self._values = self._values, defaultdict(list)
        return {name: fmean(own) for name, own in values.items()}


class Objective:
    """What the loop trains: a model, and a way to turn a batch into a loss."""

    settings_class: ClassVar[type[Settings]] = Settings
    needs_full_precision = False
    """Whether it adds noise so faint that bfloat16 would round it away."""

    @property
    def model(self) -> Any:
        raise NotImplementedError

    def loss(self, batch: Batch) -> torch.Tensor:
        """The batch's mean loss."""
        raise NotImplementedError

    def begin_step(self, step: int, steps: int) -> None:
        """Called before the first batch of each optimiser step. `step` counts from 0."""

    def after_batch(self, loss: torch.Tensor) -> None:
        """Called with each batch's whole loss."""

    def before_step(self, step: int) -> None:
        """Called once for each optimiser step, when the gradients are whole."""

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
    roles: ClassVar[tuple[Role, ...]] = ()
    """The steps that it overrides, which decide what it combines with."""
    trains_replies: ClassVar[bool] = True

    def __init__(self, settings: Any, victim: Network, texts: Sequence[Texts]) -> None:
        """Adapt `victim`, or raise `InputError` if the method cannot train it."""
        self.settings = settings
        self.victim = victim
        self.clean_weight = 1.0
        self.measures = Measures()
        self._encoded: dict[tuple[Texts, ...], list[Any]] = {}

    @property
    def model(self) -> Any:
        return self.victim.model

    @property
    def suits_an_anchor(self) -> bool:
        """Whether it has something to teach a model that is held to its own clean answers."""
        return "copies" in self.roles and not getattr(self.settings, "paper", False)

    def record(self) -> dict[str, Any]:
        """Its settings, as the model's folder stores them."""
        return self.settings.model_dump()

    def prepare(self, run: Preparation) -> None:
        """Long work that comes before fine-tuning. It is called again on resuming."""

    def loss(self, batch: Batch) -> torch.Tensor:
        if batch.targets is not None:
            self.model.eval()  # The targets were made without dropout.
        copies = [*self.copies(batch), Copy(self.clean(batch), batch.labels, self.clean_weight)]
        return torch.stack([copy.weight * self._loss_of(copy, batch) for copy in copies]).sum()

    def _loss_of(self, copy: Copy, batch: Batch) -> torch.Tensor:
        inputs = dict(copy.inputs)
        if batch.targets is not None and torch.equal(copy.labels, batch.labels):
            copy = copy._replace(labels=batch.targets)
        if (shift := inputs.pop(SHIFT, None)) is None:
            return self.task_loss(inputs, copy.labels)
        # A task's loss may take several passes.
        with self.victim.embedded_as(lambda vectors: vectors + shift, inputs["input_ids"]):
            return self.task_loss(inputs, copy.labels)

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        """Through the stages that will stand in front of the model."""
        return self.victim.encode(as_read(self.victim.stages, inputs))

    def clean(self, batch: Batch) -> Inputs:
        # Batches recur each epoch, and a defence may need a language model to encode one.
        key = tuple(batch.with_context(*row) for row in enumerate(batch.texts))
        encodings = self._encoded.get(key) or self.encode(key)
        if len(self._encoded) < _CACHED_BATCHES:
            self._encoded[key] = encodings
        return self.victim.tensors(encodings)

    def copies(self, batch: Batch) -> list[Copy]:
        """What to train on besides the clean rows."""
        return []

    def task_loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        with first_token_only(self.model):
            return self.victim.loss(inputs, labels)

    def log(self) -> dict[str, Any]:
        return self.measures.taken()

    def inputs_for(self, batch: Batch, texts: Mapping[int, Texts]) -> Inputs:
        """Other texts for some of the batch's rows."""
        return self.victim.tensors(self.encode([batch.with_context(*t) for t in texts.items()]))

    def worst_of(self, tries: Sequence[Sequence[Any]], labels: torch.Tensor) -> list[Any]:
        """Of each row's encodings, the one with the lowest margin."""
        hashable = (tuple(one) if isinstance(one, list) else one for one in labels.tolist())
        rows = list(zip(tries, hashable, strict=True))
        candidates = {
            (copy, label): None for row, label in rows if len(set(row)) > 1 for copy in row
        }
        was_training = self.model.training
        self.model.eval()
        margins = self.victim.margins(
            [copy for copy, _ in candidates], [label for _, label in candidates]
        )
        self.model.train(was_training)
        margin_of = dict(zip(candidates, margins, strict=True))
        return [min(row, key=lambda copy: margin_of.get((copy, label), 0)) for row, label in rows]

    def record_edits(self, edits: Sequence[str]) -> None:
        self.victim.trained_on = sorted({*self.victim.trained_on, *edits})


def with_defaults(settings: Any, defaults: Mapping[str, object]) -> Any:
    """The settings, with other defaults for the keys that the user left alone."""
    unset = {key: value for key, value in defaults.items() if key not in settings.model_fields_set}
    return settings.model_copy(update=unset)
