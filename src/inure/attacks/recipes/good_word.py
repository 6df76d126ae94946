"""Common words that the model takes for another class, added to the text (Lowd and Meek 2005).

It finds them by asking about each word alone, where the paper probes at the decision boundary.
It adds no negation, and no English word that is listed as a sentiment or an intensifier.
"""

from functools import cache
from itertools import islice

from pydantic import Field
from vaderSentiment.vaderSentiment import BOOSTER_DICT

from inure.attacks.base import Request, Search, Target
from inure.attacks.budget import BudgetSettings
from inure.attacks.padding import PaddingAttack, best_addition
from inure.chinese.script import has_chinese
from inure.chinese.words import has_negation, word_frequencies
from inure.english.dictionary import attested, dictionary
from inure.english.sense import polarity
from inure.english.words import STOP_WORDS, is_negation
from inure.spans import Edit

_TRIED_AT_ONCE = 6


class GoodWordSettings(BudgetSettings):
    max_words: int | None = Field(8, ge=1)
    pool: int = Field(300, ge=1)


class GoodWord(PaddingAttack):
    settings_class = GoodWordSettings
    settings: GoodWordSettings
    task = "labels"

    def search(self, target: Target) -> Search:
        texts, budget, places = target.row.texts, self.budget(target), self.places(target)
        size = min(self.settings.pool, max(target.max_queries // 2, 1))
        pool = _common_words(has_chinese(" ".join(texts)), size)
        # These texts are the same for every row, so the model scores them once.
        alone = [
            tuple(Edit(0, len(text), word, "probe", half) for half, text in enumerate(texts))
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
def _common_words(is_chinese: bool, count: int) -> list[str]:
    if is_chinese:
        fit = (word for word in word_frequencies() if len(word) > 1 and not has_negation(word))
    else:
        spared = STOP_WORDS.union(BOOSTER_DICT)
        content = (w for w in attested() if len(w) > 2 and w in dictionary() and w.isalpha())
        fit = (w for w in content if not (w in spared or is_negation(w) or polarity(w)))
    return list(islice(fit, count))


ATTACK = GoodWord
