"""Chinese text read together with what its suspect characters may stand for (CVGI).

From "Enhance Robustness of Language Models Against Variation Attack through Graph Integration".
Needs a BERT or RoCBert model, and inure at run time. `disguised` is inure's addition.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import torch
from pydantic import Field

from inure.edits.catalogue import random_edits
from inure.models.characters import CharacterModel
from inure.models.classifier import Classifier
from inure.models.cvgi import CvgiClassifier
from inure.models.folder import graph_for
from inure.models.postfix import add_tags
from inure.models.suspects import SuspectFinder, SuspectSettings
from inure.settings import Settings
from inure.spans import Texts, edit_texts
from inure.training.base import Batch, Method

_EDITED_WORDS = 0.3


class CvgiSettings(SuspectSettings):
    language_model: str | None = None
    graph: str | None = None
    disguised: float = Field(0, ge=0, le=1)


class Cvgi(Method):
    settings_class: ClassVar[type[Settings]] = CvgiSettings
    language = "chinese"
    settings: CvgiSettings
    classifier: CvgiClassifier

    def __init__(
        self, settings: CvgiSettings, classifier: Classifier, texts: Sequence[Texts]
    ) -> None:
        add_tags(classifier.model, classifier.name)  # Refuses before a language model is fetched.
        graph = graph_for(classifier.name, settings.graph)
        if isinstance(classifier, CvgiClassifier) and not settings.language_model:
            finder = replace(classifier.finder, settings=settings)
            finder = replace(finder, graph=graph) if settings.graph else finder
        else:
            reader = CharacterModel.for_classifier(classifier, settings.language_model)
            finder = SuspectFinder(graph, reader, settings)
        super().__init__(settings, CvgiClassifier.around(classifier, finder), texts)
        if settings.disguised:
            self.record_edits(["graph"])

    def loss(self, model: torch.nn.Module, batch: Batch) -> torch.Tensor:
        if not self.settings.disguised:
            return super().loss(model, batch)
        graph, rng = self.classifier.finder.graph, batch.rng
        rows = [
            edit_texts(texts, random_edits(texts, ["graph"], _EDITED_WORDS, rng, graph))
            if rng.random() < self.settings.disguised
            else texts
            for texts in batch.texts
        ]
        return self.task_loss(model, self.classifier.encode(rows), batch.labels)


METHOD = Cvgi
