"""Chinese synonyms, shuffles, split characters, like glyphs and like sounds (Zhang et al. 2020).

Synonyms come from a dictionary and glyphs from the variation graph, where the paper trains a word
embedding and an image network.
"""

from collections.abc import Sequence

from pydantic import Field

from inure.attacks.base import Target
from inure.attacks.budget import BudgetSettings
from inure.attacks.greedy import GreedyAttack
from inure.languages.chinese.edits import argot_by_kind
from inure.languages.chinese.graph import load_graph
from inure.languages.chinese.words import find_words, has_negation
from inure.perturbations.edits import narrowed
from inure.text.spans import Edit, Edits, Texts, Word


class ArgotSettings(BudgetSettings):
    max_word_share: float | None = Field(0.3, gt=0, le=1)
    graph: str | None = None


class Argot(GreedyAttack):
    keeps_own_rules = True
    settings_class = ArgotSettings
    family = "rewording"
    language = "chinese"
    edits = ("argot",)
    ranks_by_deletion = True

    def __init__(self, settings: ArgotSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._graph = load_graph(settings.graph)

    def words(self, texts: Texts) -> list[Word]:
        return find_words(texts)

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        by_kind = argot_by_kind(word.text, target.rng, self._graph)
        by_kind["synonym"] = [
            new for new in by_kind["synonym"] if not has_negation(word.text + new)
        ]
        kind_of = {new: kind for kind, found in by_kind.items() for new in found}
        return [narrowed(word, new, kind) for new, kind in kind_of.items() if new != word.text]


ATTACK = Argot
