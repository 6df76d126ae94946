"""One model to train and save, which a resumed run skips if it is already there."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

from inure.data.labels import LabelMatch
from inure.data.rows import Row
from inure.models.folder import is_saved, save_classifier
from inure.training.base import Method
from inure.training.loop import discard_checkpoints, train
from inure.training.settings import TrainerSettings


@dataclass(frozen=True)
class TrainingJob:
    rows: Sequence[Row]
    labels: LabelMatch
    settings: TrainerSettings
    seed: int

    def run(self, name: str, method: Method, folder: Path) -> None:
        if not is_saved(folder):
            folder.mkdir(exist_ok=True)
            texts = [row.texts for row in self.rows]
            classes = [self.labels.class_of[row.label] for row in self.rows]
            started = monotonic()
            method.prepare(folder, self.settings, self.seed)
            train(method, texts, classes, self.settings, folder, self.seed, f"Training ({name})")
            record = {
                "from": method.classifier.name,
                "method": name,
                "settings": method.settings.model_dump() | self.settings.model_dump(),
                "rows": len(self.rows),
                "seed": self.seed,
                "seconds": round(monotonic() - started, 1),
            }
            save_classifier(method.classifier, folder, record)
        discard_checkpoints(folder)
