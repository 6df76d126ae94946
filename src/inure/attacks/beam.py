"""Beam search, which can recover from a first edit that leads nowhere."""

from collections.abc import Generator, Iterable
from itertools import islice
from typing import ClassVar

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.budget import Budget, BudgetSettings
from inure.attacks.wordwise import WordAttack
from inure.settings import Settings
from inure.text.spans import Edit, Edits, Word, overlaps

Scored = dict[Edits, float]


class BeamSettings(BudgetSettings):
    width: int = Field(4, ge=1)


class BeamAttack(WordAttack):
    """Try each edit alone. Then grow the best texts by one of each word's best edits at a time."""

    settings_class: ClassVar[type[Settings]] = BeamSettings
    settings: BeamSettings
    most_ranked_words: ClassVar[int | None] = None
    edits_kept_for_a_word: ClassVar[int] = 2

    def search(self, target: Target) -> Search:
        words, budget = self.open_words(target)
        ranked = yield from self.margins_without(words, target)
        scored, pool = yield from self._alone(
            islice(ranked, self.most_ranked_words), budget, target
        )
        lowest = target.margin
        while scored and target.is_progress(min(scored.values()), lowest):
            lowest = min(scored.values())
            beam, scored = best_of(scored, self.settings.width), {}
            for kept in beam:
                grown = budget.allowed(extended(kept, pool))
                if fresh := [edits for edits in grown if edits not in scored]:
                    scored.update(zip(fresh, (yield Request(fresh)), strict=True))

    def _alone(
        self, words: Iterable[Word], budget: Budget, target: Target
    ) -> Generator[Request, list[float], tuple[Scored, list[Edit]]]:
        scored: Scored = {}
        pool = []
        for word in words:
            if candidates := budget.allowed((edit,) for edit in self.options(word, (), target)):
                own = dict(zip(candidates, (yield Request(candidates)), strict=True))
                pool += [edit for (edit,) in best_of(own, self.edits_kept_for_a_word)]
                scored |= own
        return scored, pool


def best_of(scored: Scored, count: int) -> list[Edits]:
    return sorted(scored, key=scored.__getitem__)[:count]


def extended(kept: Edits, pool: Iterable[Edit]) -> list[Edits]:
    """Sorted, so that two ways to the same text are one candidate."""
    free = (edit for edit in pool if not any(overlaps(edit, other) for other in kept))
    return [tuple(sorted((*kept, edit))) for edit in free]
