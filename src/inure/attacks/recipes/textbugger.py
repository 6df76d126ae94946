"""Inner typos, a look-alike letter or a neighbouring word (Li et al. 2019).

Neighbours come from the sentence encoder's word embeddings, not from GloVe. Only they face the
meaning check, since the encoder would mistake a typo for a change of meaning.
"""

from collections.abc import Sequence

from inure.attacks.base import Target
from inure.attacks.greedy import GreedyAttack
from inure.attacks.meaning import MeaningCheck, MeaningSettings
from inure.languages.english.sense import fitting_words
from inure.perturbations.edits import edits_of
from inure.text.spans import Edit, Edits, Word

_NEIGHBOURS, _NEAREST_CONSIDERED = 5, 15


class TextBugger(GreedyAttack):
    keeps_own_rules = True
    settings_class = MeaningSettings
    family = "rewording"
    edits = ("inner-typo", "homoglyph")
    ranks_by_deletion = True

    def __init__(self, settings: MeaningSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._meaning = MeaningCheck(settings, device)

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        nearest = self._meaning.encoder.neighbours(word.text.lower(), _NEAREST_CONSIDERED)
        neighbours = fitting_words(word.text, nearest)[:_NEIGHBOURS]
        return [
            *edits_of(word, ["inner-typo"], target.rng),
            *edits_of(word, ["homoglyph"], target.rng)[:1],
            *self._meaning.swaps(word, neighbours, target.row.texts[word.segment], kept),
        ]


ATTACK = TextBugger
