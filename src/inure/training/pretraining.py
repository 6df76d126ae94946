"""One language model to pre-train and save, which a resumed run skips if it is already there."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from time import monotonic
from typing import Any

from pydantic import Field

from inure.chinese.graph import Graph
from inure.errors import InputError
from inure.models.characters import CharacterModel
from inure.models.folder import is_saved, save_pretrained
from inure.settings import Settings
from inure.training.base import Objective
from inure.training.corpus import Corpus
from inure.training.loop import discard_checkpoints, run_steps
from inure.training.settings import TrainerSettings

_SHARE_OF_WINDOW = 0.8
"""Disguises lengthen a passage."""


class PretrainingSettings(Settings):
    steps: int | None = Field(None, ge=1)


class Pretraining(Objective):
    def __init__(self, settings: Any, reader: CharacterModel, graph: Graph) -> None:
        self.settings = settings
        self.reader = reader
        self.graph = graph

    @property
    def model(self) -> Any:
        return self.reader.model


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
        longest = int(_SHARE_OF_WINDOW * objective.reader.window)
        self.corpus = Corpus(read, longest, trainer.batch_size, seed)
        if not self.corpus.passages:
            raise InputError("The corpus has no text to pre-train on.")
        self._trainer = trainer.resolved(self.corpus.passages, objective.model.config.hidden_size)
        an_epoch = math.ceil(self.corpus.passages / (trainer.batch_size * trainer.accumulation))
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
                "from": objective.reader.name,
                "objective": self._name,
                "settings": self.settings(),
                "rows": self.corpus.passages,
                "seed": self._seed,
                "seconds": round(monotonic() - started, 1),
            }
            save_pretrained(objective.reader, objective.graph, folder, record)
        discard_checkpoints(folder)
