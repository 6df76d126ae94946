"""For a model that gives labels and no scores (after Maheshwary et al. 2021).

Disguises the whole text at random until the label changes, then takes back each edit that is not
needed. The paper swaps synonyms, and ends with a genetic search for the closest text.
"""

from collections.abc import Sequence

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.budget import Budget, BudgetSettings
from inure.attacks.halving import needed
from inure.attacks.wordwise import WordAttack
from inure.text.spans import Edits, Word

_DRAWS_AT_ONCE = 8


class HardLabelSettings(BudgetSettings):
    draws: int = Field(64, ge=1)


class HardLabel(WordAttack):
    settings_class = HardLabelSettings
    settings: HardLabelSettings
    task = "labels"
    language = "any"
    edits_blindly = True
    edits = ("typo", "double-typo", "homoglyph", "leetspeak", "spacing", "graph")

    def search(self, target: Target) -> Search:
        words, budget = self.open_words(target)
        left = target.max_queries - 1
        for done in range(0, self.settings.draws, _DRAWS_AT_ONCE):
            count = min(_DRAWS_AT_ONCE, self.settings.draws - done, max(left // 2, 1))
            drawn = [edits for _ in range(count) if (edits := self._draw(words, budget, target))]
            if not drawn:
                return
            margins = yield Request(drawn, is_probe=True)
            left -= len(drawn)
            fooling = [edits for edits, margin in zip(drawn, margins, strict=True) if margin < 0]
            if fooling:
                fewest, left = yield from needed(min(fooling, key=len), left)
                drawn.insert(0, fewest)
            # The model has seen these, so they cost no query. Only now can one count.
            if allowed := budget.allowed(drawn):
                yield Request(allowed)

    def _draw(self, words: Sequence[Word], budget: Budget, target: Target) -> Edits:
        """From as many words as the budget allows up to all, since most edits are taken back."""
        rng = target.rng
        least = int(min(budget.most_words, (len(words) + 1) // 2))
        chosen = rng.sample(words, rng.randint(least, len(words)))
        options = (list(filter(budget.admits, self.options(word, (), target))) for word in chosen)
        return tuple(rng.choice(edits) for edits in options if edits)


ATTACK = HardLabel
