"""Words that a masked language model proposes while it sees the original (Li et al. 2020).

For a word of several pieces, it joins the pieces' proposals and keeps those that spell a word,
where the paper ranks them by perplexity. Its meaning check is stricter than the published one.
"""

from collections.abc import Sequence

from pydantic import Field

from inure.attacks.base import Target
from inure.attacks.greedy import GreedyAttack
from inure.attacks.meaning import MaskedLmSettings, MeaningCheck
from inure.languages.english.sense import fitting_words
from inure.models.helpers.lazy import masked_language_model
from inure.text.spans import Edit, Edits, Word


class BertAttackSettings(MaskedLmSettings):
    max_word_share: float | None = Field(0.4, gt=0, le=1)
    candidates: int = Field(48, ge=1)


class BertAttack(GreedyAttack):
    keeps_own_rules = True
    settings_class = BertAttackSettings
    settings: BertAttackSettings
    family = "rewording"

    def __init__(self, settings: BertAttackSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._language_model = masked_language_model(settings.masked_lm, device)
        self._meaning = MeaningCheck(settings, device)

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        text, count = target.row.texts[word.segment], self.settings.candidates
        before, after = text[: word.start], text[word.end :]
        proposed = self._language_model.reread(before, word.text, after, count)
        return self._meaning.swaps(word, fitting_words(word.text, proposed), text, kept)


ATTACK = BertAttack
