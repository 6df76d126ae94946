"""Greedy search by word importance, which most attacks share."""

from collections.abc import Iterable

from inure.attacks.base import Request, Search, Target
from inure.attacks.budget import Budget
from inure.attacks.wordwise import WordAttack
from inure.text.spans import Edits, Word


class GreedyAttack(WordAttack):
    """Rank the words once. Then, word by word, keep the edit that lowers the margin most."""

    def search(self, target: Target) -> Search:
        words, budget = self.open_words(target)
        ranked = yield from self.margins_without(words, target)
        yield from self.edit_in_turn(ranked, budget, target)

    def edit_in_turn(self, words: Iterable[Word], budget: Budget, target: Target) -> Search:
        kept: Edits = ()
        lowest = target.margin
        for word in words:
            candidates = budget.allowed((*kept, edit) for edit in self.options(word, kept, target))
            if not candidates:
                continue
            margins = yield Request(candidates)
            if target.is_progress(min(margins), lowest):
                lowest = min(margins)
                kept = candidates[margins.index(lowest)]
            if len(kept) == budget.most_words:
                return
