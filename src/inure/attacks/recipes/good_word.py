"""Common words that the model takes for another class, added to the text (Lowd and Meek 2005).

It finds them by asking about each word alone, where the paper probes at the decision boundary.
It adds no negation, and no English word that is listed as a sentiment or an intensifier.
"""

from functools import cache

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.budget import BudgetSettings
from inure.attacks.padding import PaddingAttack, best_addition
from inure.languages.known import LANGUAGES, language_of
from inure.text.spans import Edit

_TRIED_AT_ONCE = 6


class GoodWordSettings(BudgetSettings):
    max_words: int | None = Field(8, ge=1)
    pool: int = Field(300, ge=1)


class GoodWord(PaddingAttack):
    keeps_own_rules = True
    settings_class = GoodWordSettings
    settings: GoodWordSettings
    task = "labels"

    def search(self, target: Target) -> Search:
        texts, budget, places = target.row.texts, target.budget, self.places(target)
        size = min(self.settings.pool, max(target.max_queries // 2, 1))
        pool = _common_words((target.language or language_of(" ".join(texts))).name, size)
        # These texts are the same for every row, so the model scores them once.
        alone = [
            tuple(Edit(0, len(text), word, "probe", segment) for segment, text in enumerate(texts))
            for word in pool
        ]
        margins = yield Request(alone, is_probe=True)
        unused = [word for _, word in sorted(zip(margins, pool, strict=True))]
        kept: list[str] = []
        while best := (yield from best_addition(kept, unused[:_TRIED_AT_ONCE], places, budget)):
            place, word = best
            places, kept = [place], [*kept, word]
            unused.remove(word)


@cache
def _common_words(language: str, count: int) -> list[str]:
    return LANGUAGES[language].neutral_words(count)


ATTACK = GoodWord
