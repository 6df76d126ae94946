"""Swapped words that make a reply long and wrong (Li et al. 2023). For models that write text.

The gradients of its length and accuracy losses choose the words, and a masked language model
proposes others. The query budget is spread over its rounds.
"""

import math
from collections.abc import Generator
from statistics import fmean

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.beam import Scored, best_of
from inure.attacks.budget import Budget
from inure.attacks.masked_words import MaskedWordAttack, MaskedWordSettings
from inure.text.spans import Edit, Edits, Word, overlaps

_LEAST_WORDS_TRIED = 3
_CHECKED_FOR_EACH_KEPT = 4
"""Near the cosine limit most swaps fail, and checking all of them would take most of the time."""


class DgSlowSettings(MaskedWordSettings):
    width: int = Field(2, ge=1)


def chooses_at_random(round_number: int, rounds: int, mean_cosine: float) -> bool:
    """The adaptive beam: late rounds with close candidates explore. Rounds count from 1."""
    return (round_number - 1) * math.exp(mean_cosine - 1) > 0.5 * (rounds - 1)


class DgSlow(MaskedWordAttack):
    settings_class = DgSlowSettings
    settings: DgSlowSettings
    family = "rewording"
    task = "replies"
    needs_gradients = True
    seeks_length = True

    def search(self, target: Target) -> Search:
        words, budget = self.open_words(target)
        rounds, left = int(min(budget.most_words, len(words))), target.max_queries - 1
        beam: list[Edits] = [()]
        for number in range(1, rounds + 1):
            share = max(left // (len(beam) + self.settings.width * (rounds - number)), 1)
            cosines: dict[Edits, float] = {}
            for kept in beam:
                cosines |= yield from self._grown(kept, words, share, budget, target)
            if not (grown := list(cosines)[:left]):
                return
            scored: Scored = dict(zip(grown, (yield Request(grown)), strict=True))
            left -= len(grown)
            if chooses_at_random(number, rounds, fmean(cosines.values())):
                beam = target.rng.sample(grown, min(self.settings.width, len(grown)))
            else:
                beam = best_of(scored, self.settings.width)

    def _grown(
        self, kept: Edits, words: list[Word], count: int, budget: Budget, target: Target
    ) -> Generator[Request, list[float], dict[Edits, float]]:
        """Up to `count` texts with one more swap, at the words that matter most."""
        spans = {Edit(word.start, word.end, "", "probe"): word for word in words}
        free = [span for span in spans if not any(overlaps(span, edit) for edit in kept)]
        saliency = yield Request([(span,) for span in free], estimated_from=kept)
        text, each = target.row.texts[0], math.ceil(count / min(_LEAST_WORDS_TRIED, len(free)))
        grown: dict[Edits, float] = {}
        checks_left = _CHECKED_FOR_EACH_KEPT * count
        for _, span in sorted(zip(saliency, free, strict=True), reverse=True):
            swaps = self.swaps(spans[span], kept, text)
            allowed = budget.allowed(tuple(sorted((*kept, swap))) for swap in swaps)
            wanted = min(each, count - len(grown))
            checked = allowed[: 2 * wanted]
            grown.update(list(self.close_enough(text, checked).items())[:wanted])
            checks_left -= len(checked)
            if len(grown) == count or checks_left <= 0:
                break
        return grown


ATTACK = DgSlow
