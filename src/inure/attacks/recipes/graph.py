"""Chinese characters swapped along the variation graph, as in 加薇信 (the CHANGE paper).

The paper does not say how it chooses. This search ranks the characters and is greedy.
"""

from collections.abc import Sequence

from pydantic import Field

from inure.attacks.base import Target
from inure.attacks.budget import BudgetSettings
from inure.attacks.greedy import GreedyAttack
from inure.languages.chinese.graph import load_graph
from inure.perturbations.edits import edits_of
from inure.text.spans import Edit, Edits, Word


class GraphSettings(BudgetSettings):
    max_word_share: float | None = Field(0.2, gt=0, le=1)
    graph: str | None = None


class GraphAttack(GreedyAttack):
    keeps_own_rules = True
    settings_class = GraphSettings
    language = "chinese"
    edits = ("graph",)

    def __init__(self, settings: GraphSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._graph = load_graph(settings.graph)

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        return edits_of(word, self.edits, target.rng, self._graph)


ATTACK = GraphAttack
