"""Synonyms that keep the sentence close to the original (Jin et al. 2020).

They come from WordNet and from the sentence encoder's word embeddings, where the paper has
counter-fitted vectors. Of the swaps that fool the model, the closest is kept.
"""

from collections.abc import Sequence

from inure.attacks.base import Target
from inure.attacks.greedy import GreedyAttack
from inure.attacks.meaning import SynonymCheck, SynonymSettings
from inure.text.spans import Edit, Edits, Word


class TextFooler(GreedyAttack):
    keeps_own_rules = True
    settings_class = SynonymSettings
    family = "rewording"
    edits = ("synonym",)
    ranks_by_deletion = True

    def __init__(self, settings: SynonymSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._meaning = SynonymCheck(settings, device)

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        others = self._meaning.alternatives(word.text.lower())
        return self._meaning.swaps(word, others, target.row.texts[word.segment], kept)


ATTACK = TextFooler
