"""Synonyms chosen by the model's gradient, in at most two words (Ebrahimi et al. 2018).

Needs a transformers classifier. It verifies the ten swaps that the gradient likes best, where
TextAttack takes one, and draws them from textfooler's words.
"""

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.beam import Scored, best_of
from inure.attacks.meaning import SynonymCheck, SynonymSettings, swap_for
from inure.attacks.wordwise import WordAttack
from inure.text.spans import Edit, Edits, Word, overlaps

_VERIFIED, _CONSIDERED = 10, 30
_MOST_WORDS_WEIGHED = 100


class HotFlipSettings(SynonymSettings):
    max_words: int | None = Field(2, ge=1)
    width: int = Field(4, ge=1)


class HotFlip(WordAttack):
    keeps_own_rules = True
    settings_class = HotFlipSettings
    settings: HotFlipSettings
    family = "rewording"
    edits = ("synonym",)
    task = "labels"
    needs_gradients = True

    def __init__(self, settings: HotFlipSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._meaning = SynonymCheck(settings, device)

    def search(self, target: Target) -> Search:
        words, budget = self.open_words(target)
        words = target.rng.sample(words, min(len(words), _MOST_WORDS_WEIGHED))
        word_of = {
            swap_for(word, other): word
            for word in words
            for other in self._meaning.alternatives(word.text.lower())
        }
        beam: list[Edits] = [()]
        while beam:
            scored: Scored = {}
            for kept in beam:
                free = (swap for swap in word_of if not any(overlaps(swap, one) for one in kept))
                if not (grown := budget.allowed((*kept, swap) for swap in free)):
                    continue
                estimates = yield Request(grown, estimated_from=kept)
                liked = best_of(dict(zip(grown, estimates, strict=True)), _CONSIDERED)
                if chosen := self._valid(liked, word_of, target)[:_VERIFIED]:
                    scored.update(zip(chosen, (yield Request(chosen)), strict=True))
            beam = best_of(scored, self.settings.width)

    def _valid(self, liked: list[Edits], word_of: dict[Edit, Word], target: Target) -> list[Edits]:
        """Those whose last swap passes the meaning check."""
        passed = []
        for word in dict.fromkeys(word_of[edits[-1]] for edits in liked):
            others = [edits[-1].replacement for edits in liked if word_of[edits[-1]] == word]
            passed += self._meaning.swaps(
                word, others, target.row.texts[word.segment], liked[0][:-1]
            )
        return [edits for edits in liked if edits[-1] in passed]


ATTACK = HotFlip
