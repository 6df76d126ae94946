"""Fine-tuning on each text and on a copy with random disguises.

About twice the cost of `plain`. It helps against careless typos, and little against a search.
"""

from collections.abc import Sequence

import torch
from pydantic import Field

from inure.edits.catalogue import random_edits
from inure.models.classifier import Classifier
from inure.settings import Settings
from inure.spans import Texts, edit_texts
from inure.training.base import Batch, EditNames, Method


class AugmentSettings(Settings):
    edits: EditNames = ("typo", "homoglyph", "leetspeak")
    rate: float = Field(0.25, gt=0, le=1)


class Augment(Method):
    settings_class = AugmentSettings
    settings: AugmentSettings

    def __init__(
        self, settings: AugmentSettings, classifier: Classifier, texts: Sequence[Texts]
    ) -> None:
        super().__init__(settings, classifier, texts)
        self.record_edits(settings.edits)

    def loss(self, model: torch.nn.Module, batch: Batch) -> torch.Tensor:
        edits, rate = self.settings.edits, self.settings.rate
        noisy = [
            edit_texts(texts, random_edits(texts, edits, rate, batch.rng)) for texts in batch.texts
        ]
        noisy_loss = self.task_loss(model, self.classifier.encode(noisy), batch.labels)
        return (super().loss(model, batch) + noisy_loss) / 2


METHOD = Augment
