"""Words that a masked language model proposes for the gap (Garg and Ramakrishnan 2020).

Replaces words and inserts none. Each word costs a pass through the language
model, and each candidate one through the sentence encoder.
"""

from collections.abc import Sequence

from pydantic import Field

from inure.attacks.base import Target
from inure.attacks.greedy import GreedyAttack
from inure.attacks.meaning import MaskedLmSettings, MeaningCheck
from inure.languages.english.sense import fitting_words
from inure.models.helpers.lazy import masked_language_model
from inure.text.spans import Edit, Edits, Word, around


class BaeSettings(MaskedLmSettings):
    candidates: int = Field(50, ge=1)
    min_similarity: float = Field(0.85, ge=-1, le=1)


class Bae(GreedyAttack):
    keeps_own_rules = True
    settings_class = BaeSettings
    settings: BaeSettings
    family = "rewording"
    ranks_by_deletion = True

    def __init__(self, settings: BaeSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._language_model = masked_language_model(settings.masked_lm, device)
        self._meaning = MeaningCheck(settings, device)

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        text = target.row.texts[word.segment]
        proposed = self._language_model.fill(*around(word, kept, text), self.settings.candidates)
        return self._meaning.swaps(word, fitting_words(word.text, proposed), text, kept)


ATTACK = Bae
