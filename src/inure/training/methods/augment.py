"""Fine-tuning on each text and on a copy with random disguises.

About twice the cost of `plain`. It helps against careless typos, and little against a search.
"""

from collections.abc import Sequence

from pydantic import Field

from inure.languages.chinese.graph import load_graph
from inure.languages.known import languages_of
from inure.models.network import Network
from inure.perturbations.edits import random_edits
from inure.settings import Settings
from inure.text.spans import Texts, edit_texts
from inure.training.base import Batch, Copy, EditNames, Method, with_defaults


class AugmentSettings(Settings):
    edits: EditNames = ("typo", "homoglyph", "leetspeak")
    rate: float = Field(0.25, gt=0, le=1)
    graph: str | None = None


class Augment(Method):
    settings_class = AugmentSettings
    settings: AugmentSettings
    roles = ("copies",)

    def __init__(self, settings: AugmentSettings, victim: Network, texts: Sequence[Texts]) -> None:
        by_language = {"english": settings.edits, "chinese": ("graph",)}
        fitting = tuple(edit for one in sorted(languages_of(texts)) for edit in by_language[one])
        super().__init__(with_defaults(settings, {"edits": fitting}), victim, texts)
        self._graph = load_graph(settings.graph) if settings.graph else None
        self.clean_weight = 0.5
        self.record_edits(self.settings.edits)

    def copies(self, batch: Batch) -> list[Copy]:
        edits, rate = self.settings.edits, self.settings.rate
        noisy = {
            at: edit_texts(texts, random_edits(texts, edits, rate, batch.rng, self._graph))
            for at, texts in enumerate(batch.texts)
        }
        return [Copy(self.inputs_for(batch, noisy), batch.labels, 0.5)]


METHOD = Augment
