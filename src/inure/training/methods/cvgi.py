"""Chinese text read together with what its suspect characters may stand for (CVGI).

From "Enhance Robustness of Language Models Against Variation Attack through Graph Integration".
Needs a BERT or RoCBert model, and inure at run time. inure's additions, which `paper` turns off:
the restorer's ranker, which knows the task's words, gives each candidate's odds, a suspect is read
as the mixture of its candidates by those odds, and half of the training texts are disguised.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from inure.errors import InputError
from inure.languages.chinese.vocabulary import count_words
from inure.models.classifier.model import Classifier
from inure.models.classifier.mvp import MvpClassifier
from inure.models.cvgi.model import CvgiClassifier
from inure.models.cvgi.postfix import add_tags
from inure.models.cvgi.suspects import SuspectFinder, SuspectSettings
from inure.models.folder import graph_for
from inure.models.helpers.characters import CharacterModel
from inure.models.network import Inputs
from inure.perturbations.edits import random_edits
from inure.reading.learning import LEAST_ROWS
from inure.settings import Settings
from inure.text.spans import Texts, edit_texts
from inure.training.base import Batch, Method, Role, with_defaults

_EDITED_WORDS = 0.3
_PAPER = {"disguised": 0, "min_odds": 0.001, "mixture": False, "ranker": False}


class CvgiSettings(SuspectSettings):
    language_model: str | None = None
    graph: str | None = None
    disguised: float = Field(0.5, ge=0, le=1)
    min_odds: float = Field(0.05, ge=0, le=1)
    mixture: bool = True
    ranker: bool = True
    task_words: bool = True
    paper: bool = False


class Cvgi(Method):
    settings_class: ClassVar[type[Settings]] = CvgiSettings
    language = "chinese"
    roles: ClassVar[tuple[Role, ...]] = ("reading",)
    trains_replies = False
    settings: CvgiSettings
    victim: CvgiClassifier

    def __init__(self, settings: CvgiSettings, victim: Classifier, texts: Sequence[Texts]) -> None:
        if isinstance(victim, MvpClassifier):
            raise InputError(f"CVGI cannot train {victim.name}, which reads MVP's prompts.")
        add_tags(victim.model, victim.name)  # Refuses before a language model is fetched.
        settings = with_defaults(settings, _PAPER) if settings.paper else settings
        graph = graph_for(victim.name, settings.graph)
        if isinstance(victim, CvgiClassifier) and not settings.language_model:
            finder = replace(victim.finder, settings=settings)
            finder = replace(finder, graph=graph) if settings.graph else finder
        else:
            reader = CharacterModel.for_classifier(victim, settings.language_model)
            finder = SuspectFinder(graph, reader, settings)
        # What people hide is a task's own jargon, which a general dictionary hardly knows.
        known = (text for row in texts for text in row if settings.ranker and settings.task_words)
        finder = replace(finder, words=count_words(dict.fromkeys(known), LEAST_ROWS))
        super().__init__(settings, CvgiClassifier.around(victim, finder), texts)
        if settings.disguised:
            self.record_edits(["graph"])

    def clean(self, batch: Batch) -> Inputs:
        if not self.settings.disguised:
            return super().clean(batch)
        graph, rng = self.victim.finder.graph, batch.rng
        rows = [
            edit_texts(texts, random_edits(texts, ["graph"], _EDITED_WORDS, rng, graph))
            if rng.random() < self.settings.disguised
            else texts
            for texts in batch.texts
        ]
        return self.inputs_for(batch, dict(enumerate(rows)))


METHOD = Cvgi
