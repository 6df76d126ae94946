"""Undo disguises before the model reads the text, and train on what still gets through.

The default. It learns the task's words for the restorer, puts the simplest rules into the
tokenizer, and trains on each text and on the worst of several disguised copies of it.
"""

from collections.abc import Sequence

import torch
from pydantic import Field

from inure.edits.catalogue import random_edits
from inure.models.classifier import Classifier, Encoding
from inure.models.victim import margin
from inure.restoring.english import EnglishRestorer
from inure.restoring.lexicon import Lexicon
from inure.restoring.normaliser import with_normaliser
from inure.settings import Settings
from inure.spans import Texts, edit_texts
from inure.training.base import Batch, EditNames, Method


class RespellSettings(Settings):
    edits: EditNames = ("typo",)
    rate: float = Field(0.3, gt=0, le=1)
    tries: int = Field(4, ge=0)
    unrestored: float = Field(0.25, ge=0, le=1)
    weight: float = Field(0.3, gt=0, le=1)


class Respell(Method):
    settings_class = RespellSettings
    settings: RespellSettings

    def __init__(
        self, settings: RespellSettings, classifier: Classifier, texts: Sequence[Texts]
    ) -> None:
        super().__init__(settings, classifier, texts)
        classifier.restorer = EnglishRestorer(Lexicon.learn(half for row in texts for half in row))
        if classifier.tokenizer.is_fast:
            classifier.tokenizer = with_normaliser(classifier.tokenizer)
        if settings.tries:
            self.record_edits(settings.edits)

    def loss(self, model: torch.nn.Module, batch: Batch) -> torch.Tensor:
        if not self.settings.tries:
            return super().loss(model, batch)
        disguised = self.task_loss(model, self._worst_copies(batch), batch.labels)
        return torch.lerp(super().loss(model, batch), disguised, self.settings.weight)

    def _worst_copies(self, batch: Batch) -> list[Encoding]:
        settings, classifier = self.settings, self.classifier
        tries: list[list[Encoding]] = []
        for texts in batch.texts:
            copies = [
                edit_texts(texts, random_edits(texts, settings.edits, settings.rate, batch.rng))
                for _ in range(settings.tries)
            ]
            # Some rows skip the restorer, since plain transformers will not run it.
            skips = batch.rng.random() < settings.unrestored
            tries.append((classifier.tokenize if skips else classifier.encode)(copies))
        distinct = list(dict.fromkeys(copy for row in tries if len(set(row)) > 1 for copy in row))
        classifier.model.eval()
        logits = dict(zip(distinct, classifier.logits(distinct), strict=True))
        classifier.model.train()
        return [
            min(row, key=lambda copy: margin(logits[copy], label)) if len(set(row)) > 1 else row[0]
            for row, label in zip(tries, batch.labels.tolist(), strict=True)
        ]


METHOD = Respell
