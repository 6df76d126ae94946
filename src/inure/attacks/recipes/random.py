"""The control for models that write text: dgslow's swaps, drawn at random with no search.

What it achieves is chance and the model's ordinary unsteadiness. Chinese gets the graph's swaps.
"""

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.masked_words import MaskedWordAttack, MaskedWordSettings
from inure.perturbations.edits import edits_of
from inure.text.spans import Edits

_TRIES_FOR_A_WORD = 5


class RandomSettings(MaskedWordSettings):
    draws: int = Field(1, ge=1)


class RandomSwaps(MaskedWordAttack):
    settings_class = RandomSettings
    settings: RandomSettings
    task = "replies"
    language = "any"
    family = "control"

    def search(self, target: Target) -> Search:
        drawn = (self._drawn(target) for _ in range(self.settings.draws))
        if candidates := list(dict.fromkeys(filter(None, drawn))):
            yield Request(candidates)

    def _drawn(self, target: Target) -> Edits:
        """As many swaps as the budget and the cosine allow."""
        (words, budget), rng, text = self.open_words(target), target.rng, target.row.texts[0]
        kept: Edits = ()
        for word in rng.sample(words, len(words)):
            swaps = edits_of(word, ["graph"], rng) or self.swaps(word, kept, text)
            tried = rng.sample(swaps, min(len(swaps), _TRIES_FOR_A_WORD))
            allowed = budget.allowed(tuple(sorted((*kept, swap))) for swap in tried)
            kept = next(iter(self.close_enough(text, allowed)), kept)
            if len(kept) == budget.most_words:
                break
        return kept


ATTACK = RandomSwaps
