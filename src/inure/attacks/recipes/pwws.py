"""WordNet synonyms, in the order of a word's weight times its best swap (Ren et al. 2019).

Swaps no named entities. As published, it has no meaning check.
"""

from collections.abc import Sequence

from inure.attacks.base import Request, Search, Target
from inure.attacks.budget import BudgetSettings
from inure.attacks.greedy import GreedyAttack
from inure.attacks.meaning import swap_for
from inure.languages.english.thesaurus import synonyms
from inure.languages.english.words import is_negation
from inure.numerics import softmax
from inure.text.spans import Edit, Edits, Word


class PwwsSettings(BudgetSettings):
    synonyms: str | None = None


class Pwws(GreedyAttack):
    keeps_own_rules = True
    settings_class = PwwsSettings
    family = "rewording"
    edits = ("synonym",)

    def __init__(self, settings: PwwsSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._synonyms = synonyms(settings.synonyms)

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        others = [] if is_negation(word.text) else self._synonyms.related(word.text)
        return [swap_for(word, other) for other in others if not is_negation(other)]

    def search(self, target: Target) -> Search:
        words, budget = self.open_words(target)
        swaps = {w: budget.allowed((e,) for e in self.options(w, (), target)) for w in words}
        without = yield from self.margins_without([word for word in words if swaps[word]], target)
        swapped: dict[Word, float] = {}
        # Weighing may use half of what is left, or a long text would never get a second swap.
        left = (target.max_queries - len(without)) // 2
        for word in without:
            if left > 0:
                swapped[word] = min((yield Request(swaps[word])))
                left -= len(swaps[word])
        order = weighted_order(without, swapped, target.margin)
        yield from self.edit_in_turn(order, budget, target)


def weighted_order(
    without: dict[Word, float], swapped: dict[Word, float], clean: float
) -> list[Word]:
    """Gains are shares of the clean margin, so that the scale of the logits changes nothing."""
    scale = clean or 1
    gains = [1 - margin / scale for margin in without.values()]
    weights = softmax(gains).tolist() if gains else []
    harm = {
        word: weight * (1 - swapped.get(word, clean) / scale)
        for word, weight in zip(without, weights, strict=True)
    }
    return sorted(harm, key=harm.__getitem__, reverse=True)


ATTACK = Pwws
