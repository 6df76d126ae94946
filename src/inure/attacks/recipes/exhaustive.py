"""Every single typo in every word. A row that holds is proved safe against any one of them.

A typo deletes, swaps, replaces or inserts one of the language's letters and spells no other common
word. In Chinese it is any one edge of the variation graph. Texts that the model cannot tell apart
are scored once.
"""

from pydantic import Field

from inure.attacks.base import Attack, Request, Search, Target
from inure.attacks.budget import BudgetSettings
from inure.attacks.halving import weighed
from inure.languages.chinese.graph import load_graph
from inure.perturbations.disguises.catalogue import typos_of
from inure.perturbations.prose import prose_words
from inure.text.spans import Edit

_RANKING_QUERIES, _FIRST_TRIES, _AT_ONCE = 60, 4, 64


class ExhaustiveSettings(BudgetSettings):
    max_words: int | None = Field(1, ge=1, le=1)
    graph: str | None = None


class Exhaustive(Attack):
    settings_class = ExhaustiveSettings
    settings: ExhaustiveSettings
    task = "labels"
    language = "any"
    needs_validity = True
    edits = ("typo",)
    is_exact = True
    own_max_queries = 1_000_000

    def search(self, target: Target) -> Search:
        texts, budget = target.row.texts, target.budget
        graph = load_graph(self.settings.graph) if self.settings.graph else None
        words = [
            word
            for word in prose_words(texts)
            if word.start < target.visible[word.segment]
            and budget.is_open(word.start, word.end, word.segment)
        ]
        # The ranking only makes a row that breaks break sooner.
        gains = yield from weighed(
            words,
            lambda run: tuple(Edit(w.start, w.end, "", "probe", w.segment) for w in run),
            target.margin,
            max(min(_RANKING_QUERIES, target.max_queries // 3), 1),
        )
        for run in sorted(gains, key=lambda run: -gains[run]):
            for word in run:
                typos = typos_of(word, target.language, graph)
                valid = budget.allowed((typo,) for typo in typos)
                target.rng.shuffle(valid)
                starts = [0, *range(_FIRST_TRIES, len(valid), _AT_ONCE)]
                for start, end in zip(starts, [*starts[1:], len(valid)], strict=True):
                    yield Request(valid[start:end])


ATTACK = Exhaustive
