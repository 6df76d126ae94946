"""Undo disguises before the model reads the text, and train on what still gets through.

The default, in English and Chinese. It learns the task's words for the restorer, puts the simplest
rules into the tokenizer, and trains on each text and on the worst of several disguised copies.
"""

from collections.abc import Sequence

import torch
from pydantic import Field

from inure.chinese.script import languages_of
from inure.edits.catalogue import random_edits
from inure.models.characters import CharacterModel
from inure.models.classifier import Classifier, Encoding
from inure.models.folder import graph_for
from inure.models.victim import margin
from inure.restoring.chinese import ChineseRestorer
from inure.restoring.english import EnglishRestorer
from inure.restoring.lexicon import Lexicon
from inure.restoring.normaliser import with_normaliser
from inure.restoring.restorer import Restorer
from inure.settings import Settings
from inure.spans import Texts, edit_texts
from inure.training.base import Batch, EditNames, Method, with_defaults


class RespellSettings(Settings):
    edits: EditNames = ("typo",)
    rate: float = Field(0.3, gt=0, le=1)
    tries: int = Field(4, ge=0)
    unrestored: float = Field(0.25, ge=0, le=1)
    weight: float = Field(0.3, gt=0, le=1)
    language_model: str | None = None
    graph: str | None = None


class Respell(Method):
    settings_class = RespellSettings
    settings: RespellSettings

    def __init__(
        self, settings: RespellSettings, classifier: Classifier, texts: Sequence[Texts]
    ) -> None:
        languages, self._graph = languages_of(texts), None
        chinese = classifier.restorer.chinese if classifier.restorer else None
        if "chinese" in languages:
            # Each Chinese copy costs passes through a language model.
            edits = ("graph", "typo") if "english" in languages else ("graph",)
            settings = with_defaults(settings, {"edits": edits, "tries": 1})
            if not chinese or settings.graph or settings.language_model:
                reader = CharacterModel.for_classifier(classifier, settings.language_model)
                restorer = ChineseRestorer(graph_for(classifier.name, settings.graph), reader)
                chinese = lambda: restorer  # noqa: E731
            self._graph = chinese().graph
        super().__init__(settings, classifier, texts)
        english = EnglishRestorer(Lexicon.learn(half for row in texts for half in row))
        classifier.restorer = Restorer(english, chinese)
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
        copies, skips = [], []
        for texts in batch.texts:
            edits = (
                random_edits(texts, settings.edits, settings.rate, batch.rng, self._graph)
                for _ in range(settings.tries)
            )
            copies += [edit_texts(texts, each) for each in edits]
            # Some rows skip the restorer, since plain transformers will not run it.
            skips += [batch.rng.random() < settings.unrestored] * settings.tries
        assert classifier.restorer
        wanted = [copy for copy, skip in zip(copies, skips, strict=True) if not skip]
        restored = iter(classifier.restorer.restore(wanted))
        read = [copy if skip else next(restored) for copy, skip in zip(copies, skips, strict=True)]
        encodings = classifier.tokenize(read)
        tries = [encodings[at : at + settings.tries] for at in range(0, len(read), settings.tries)]
        distinct = list(dict.fromkeys(copy for row in tries if len(set(row)) > 1 for copy in row))
        classifier.model.eval()
        logits = dict(zip(distinct, classifier.logits(distinct), strict=True))
        classifier.model.train()
        return [
            min(row, key=lambda copy: margin(logits[copy], label)) if len(set(row)) > 1 else row[0]
            for row, label in zip(tries, batch.labels.tolist(), strict=True)
        ]


METHOD = Respell
