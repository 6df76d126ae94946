"""What the attacks that edit word by word share: the open words, their ranking and their edits."""

from collections.abc import Generator, Sequence
from typing import ClassVar

from inure.attacks.base import Attack, Request, Target
from inure.attacks.budget import Budget, BudgetSettings
from inure.languages.english.words import STOP_WORDS
from inure.languages.known import LANGUAGES
from inure.perturbations.edits import edits_of
from inure.settings import Settings
from inure.text.spans import Edit, Edits, Texts, Word


class WordAttack(Attack):
    settings_class: ClassVar[type[Settings]] = BudgetSettings
    settings: BudgetSettings
    ranks_by_deletion: ClassVar[bool] = False
    spared_words: ClassVar[frozenset[str]] = STOP_WORDS

    def words(self, texts: Texts) -> list[Word]:
        names = ("english", "chinese") if self.language == "any" else (self.language,)
        return [unit for name in names for unit in LANGUAGES[name].units(texts)]

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        return edits_of(word, self.edits, target.rng)

    def open_words(self, target: Target) -> tuple[list[Word], Budget]:
        """The words that may be edited. One beyond the model's window would waste the budget."""
        words = self.words(target.row.texts)
        budget = target.budget
        return [
            word
            for word in words
            if word.text.lower().replace("’", "'") not in self.spared_words
            and word.start < target.visible[word.segment]
            and budget.is_open(word.start, word.end, word.segment)
        ], budget

    def margins_without(
        self, words: Sequence[Word], target: Target
    ) -> Generator[Request, list[float], dict[Word, float]]:
        """The words, those that the model misses most first, with its margin in their absence."""
        # Ranking may use half of the budget, or a long text would pass without a real try.
        ranked = words[: target.max_queries // 2]
        found = {}
        if len(ranked) > 1:
            gap = "" if self.ranks_by_deletion else target.unknown_token
            probes = [(Edit(word.start, word.end, gap, "probe", word.segment),) for word in ranked]
            margins = yield Request(probes, is_probe=True)
            found = {word: margin for margin, word in sorted(zip(margins, ranked, strict=True))}
        return found | {word: target.margin for word in words if word not in found}
