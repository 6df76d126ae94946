"""One language model to pre-train and save, which a resumed run skips if it is already there."""

import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from time import monotonic
from typing import Any, ClassVar, Self

import torch
from pydantic import Field

from inure.errors import InputError
from inure.folders import staged
from inure.models.folder import is_saved
from inure.models.helpers.masked import check_is_encoder, load_masked_lm
from inure.models.hub import pretrained, pretrained_tokenizer, save_parts
from inure.models.network import window_of
from inure.processes import first_only
from inure.runtime.manifest import write_manifest
from inure.settings import Settings
from inure.training.base import Measures, Objective
from inure.training.corpus import Corpus
from inure.training.loop import discard_checkpoints, run_steps
from inure.training.settings import TrainerSettings

PRETRAINED = "pretrained"
"""The subfolder of a hardened model that holds its pre-training."""
_LONGEST_PASSAGE = 512


class PretrainingSettings(Settings):
    steps: int | None = Field(None, ge=1)


class Pretraining(Objective):
    trained_on: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Any, model: Any, tokenizer: Any, name: str) -> None:
        self.settings, self._model, self.tokenizer, self.name = settings, model, tokenizer, name
        self.measures = Measures()

    @classmethod
    def load(cls, settings: Any, name: str, device: torch.device) -> Self:
        tokenizer = pretrained_tokenizer(name)
        check_is_encoder(pretrained("AutoConfig", name), tokenizer, name, "Pre-training")
        return cls(settings, load_masked_lm(name).to(device), tokenizer, name)

    @property
    def model(self) -> Any:
        return self._model

    @property
    def longest_passage(self) -> int:
        """In characters, each of which may be a token."""
        return min(window_of(self.model, self.tokenizer), _LONGEST_PASSAGE)

    def setup(self) -> Mapping[str, Any]:
        """What else must be the same for resuming."""
        return {}

    def save(self, folder: Path) -> None:
        save_parts(folder, self.model, self.tokenizer)

    def log(self) -> dict[str, Any]:
        return self.measures.taken()


class PretrainingJob:
    def __init__(
        self,
        name: str,
        objective: Pretraining,
        read: Callable[[], Iterable[str]],
        trainer: TrainerSettings,
        seed: int,
    ) -> None:
        self._name, self._objective, self._seed = name, objective, seed
        self.corpus = Corpus(read, objective.longest_passage, trainer.batch_size, seed)
        if not self.corpus.passages:
            raise InputError("The corpus has no text to pre-train on.")
        self._trainer = trainer.resolved(self.corpus.passages, objective.model.config.hidden_size)
        an_epoch = math.ceil(self.corpus.passages / (trainer.batch_size * trainer.batches_a_step))
        self._steps = objective.settings.steps or an_epoch * (self._trainer.epochs or 1)

    def settings(self) -> dict[str, Any]:
        chosen = self._objective.settings.model_dump() | self._trainer.model_dump()
        return chosen | {"steps": self._steps}

    def run(self, folder: Path) -> None:
        objective, task = self._objective, f"Pre-training ({self._name})"
        if not is_saved(folder):
            folder.mkdir(exist_ok=True)
            started = monotonic()
            run_steps(objective, self.corpus, self._steps, self._trainer, folder, self._seed, task)
            record = {
                "from": objective.name,
                "objective": self._name,
                "settings": self.settings(),
                "rows": self.corpus.passages,
                "seed": self._seed,
                "seconds": round(monotonic() - started, 1),
            }
            _save(objective, folder, record)
        discard_checkpoints(folder)


@first_only
def _save(objective: Pretraining, folder: Path, record: Mapping[str, Any]) -> None:
    with staged(folder) as staging:
        objective.save(staging)
        write_manifest(staging, {"restorer": None, "trained_on": objective.trained_on}, record)
