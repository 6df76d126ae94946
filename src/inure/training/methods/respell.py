"""Undo disguises before the model reads the text, and train on what still gets through.

The default, in every language. It learns the task's words for the restorer, puts the simplest
rules into the tokenizer, and trains on each text and on the worst of several disguised copies.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from inure.languages.chinese.restorer import ChineseRestorer
from inure.languages.known import languages_of
from inure.models.classifier.model import Classifier
from inure.models.classifier.normaliser import with_normaliser
from inure.models.folder import graph_for
from inure.models.helpers.characters import CharacterModel
from inure.models.network import Network
from inure.perturbations.edits import random_edits
from inure.reading.restorer import Restorer
from inure.runtime.stages import as_read
from inure.settings import Settings
from inure.text.spans import Texts, edit_texts
from inure.training.base import Batch, Copy, EditNames, Method, with_defaults


class RespellSettings(Settings):
    edits: EditNames = ("typo",)
    rate: float = Field(0.3, gt=0, le=1)
    tries: int = Field(4, ge=0)
    unrestored: float = Field(0.25, ge=0, le=1)
    weight: float = Field(0.3, gt=0, le=1)
    doubt_names: bool = True
    language_model: str | None = None
    graph: str | None = None


class Respell(Method):
    settings_class = RespellSettings
    settings: RespellSettings
    roles = ("copies",)

    def __init__(self, settings: RespellSettings, victim: Network, texts: Sequence[Texts]) -> None:
        languages, self._graph = languages_of(texts), None
        chinese = victim.restorer.chinese if victim.restorer else None
        if "chinese" in languages:
            # Each Chinese copy costs passes through a language model.
            edits = ("graph", "typo") if "english" in languages else ("graph",)
            settings = with_defaults(settings, {"edits": edits, "tries": 1})
            if not chinese or settings.graph or settings.language_model:
                reader = CharacterModel.for_classifier(victim, settings.language_model)
                restorer = ChineseRestorer(graph_for(victim.name, settings.graph), reader)
                chinese = lambda: restorer  # noqa: E731
            self._graph = chinese().graph
        super().__init__(settings, victim, texts)
        segments = (segment for row in texts for segment in row)
        victim.restorer = Restorer.learn(
            segments, doubts_names=settings.doubt_names, chinese=chinese
        )
        # A reply model's tokenizer also reads the target, which must stay as it is.
        if victim.tokenizer.is_fast and isinstance(victim, Classifier):
            victim.tokenizer = with_normaliser(victim.tokenizer)
        if settings.tries:
            self.clean_weight = 1 - settings.weight
            self.record_edits(settings.edits)

    def copies(self, batch: Batch) -> list[Copy]:
        if not self.settings.tries:
            return []
        inputs = self.victim.tensors(self._worst_copies(batch))
        return [Copy(inputs, batch.labels, self.settings.weight)]

    def _worst_copies(self, batch: Batch) -> list[Any]:
        settings, victim = self.settings, self.victim
        copies, skips = [], []
        for row, texts in enumerate(batch.texts):
            edits = (
                random_edits(texts, settings.edits, settings.rate, batch.rng, self._graph)
                for _ in range(settings.tries)
            )
            copies += [batch.with_context(row, edit_texts(texts, each)) for each in edits]
            # Some rows skip the restorer, since plain transformers will not run it.
            skips += [batch.rng.random() < settings.unrestored] * settings.tries
        wanted = [copy for copy, skip in zip(copies, skips, strict=True) if not skip]
        restored = iter(as_read(victim.stages, wanted))
        read = [copy if skip else next(restored) for copy, skip in zip(copies, skips, strict=True)]
        encodings = victim.encode(read)
        tries = [encodings[at : at + settings.tries] for at in range(0, len(read), settings.tries)]
        return self.worst_of(tries, batch.labels)


METHOD = Respell
