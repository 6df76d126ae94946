"""One model to train and save, which a resumed run skips if it is already there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from inure.data.rows import Row
from inure.models.folder import is_saved, save_network
from inure.training.anchoring import Anchor
from inure.training.base import Method, Preparation
from inure.training.loop import batches_of_like_length, discard_checkpoints, mixes_precision, train
from inure.training.settings import TrainerSettings


@dataclass(frozen=True)
class TrainingJob:
    rows: Sequence[Row]
    class_of: Mapping[str, int]
    settings: TrainerSettings
    seed: int
    anchor: Anchor | None = None

    def run(self, name: str, method: Method, folder: Path) -> None:
        if not is_saved(folder):
            folder.mkdir(exist_ok=True)
            started, batches = monotonic(), self.batches()
            batches = self.anchor.added_to(batches) if self.anchor else batches
            method.prepare(Preparation(folder, self.settings, self.seed, batches))
            prepared = monotonic()
            with method.victim.within_trained_length():
                train(method, batches, self.settings, folder, self.seed, f"Training ({name})")
            record = {
                "from": method.victim.name,
                "method": name,
                "settings": method.record() | self.settings.model_dump(),
                "mixed_precision": mixes_precision(method, self.settings),
                "rows": len(self.rows),
                "seed": self.seed,
                "seconds": round(monotonic() - started, 1),
                "seconds_preparing": round(prepared - started, 1),
            }
            save_network(method.victim, folder, record)
        discard_checkpoints(folder)

    def _target(self, row: Row) -> int | list[int]:
        """A class; or for each class 1, 0, or -1 where it is unknown."""
        if not row.marks:
            return self.class_of[row.label]
        marks = dict(zip(self.class_of.values(), row.marks, strict=True))
        return [
            -1 if (mark := marks.get(at)) is None else int(mark) for at in range(max(marks) + 1)
        ]

    def batches(self) -> list[dict[str, Any]]:
        inputs = [row.input for row in self.rows]
        return [
            {
                "texts": [row.texts for row in rows],
                "contexts": [row.context for row in rows],
                "labels": list(map(self._target, rows)),
            }
            for batch in batches_of_like_length(inputs, self.settings.batch_size, self.seed)
            for rows in [[self.rows[at] for at in batch]]
        ]
