"""Greedy search by word importance, which most attacks share."""

import math
from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field
from rapidfuzz.distance import Levenshtein

from inure.attacks.base import Attack, Request, Search, Target
from inure.edits.catalogue import edits_of
from inure.english.words import STOP_WORDS, find_words
from inure.settings import Settings
from inure.spans import Edit, Edits, Texts, Word


class GreedySettings(Settings):
    max_word_share: float = Field(1.0, gt=0, le=1)
    max_distance: int | None = Field(None, ge=1)


class GreedyAttack(Attack):
    """Rank the words once. Then, word by word, keep the edit that lowers the margin most."""

    settings_class: ClassVar[type[Settings]] = GreedySettings
    settings: GreedySettings
    ranks_by_deletion: ClassVar[bool] = False
    spared_words: ClassVar[frozenset[str]] = STOP_WORDS

    def words(self, texts: Texts) -> list[Word]:
        return find_words(texts)

    def options(self, word: Word, kept: Edits, target: Target) -> Sequence[Edit]:
        return edits_of(word, self.edits, target.rng)

    def search(self, target: Target) -> Search:
        words = self.words(target.row.texts)
        most_edits = math.ceil(self.settings.max_word_share * len(words))
        words = [
            word
            for word in words
            if word.text.lower().replace("’", "'") not in self.spared_words
            and word.start < target.visible[word.half]
        ]
        # Ranking may use half of the budget, or a long text would pass without a real try.
        ranked = words[: target.max_queries // 2]
        if len(ranked) > 1:
            gap = "" if self.ranks_by_deletion else target.unknown_token
            probes = [(Edit(word.start, word.end, gap, "probe", word.half),) for word in ranked]
            margins = yield Request(probes, is_probe=True)
            words[: len(ranked)] = [word for _, word in sorted(zip(margins, ranked, strict=True))]

        kept: Edits = ()
        lowest = target.margin
        for word in words:
            candidates = [(*kept, edit) for edit in self.options(word, kept, target)]
            candidates = [edits for edits in candidates if self._is_near(edits, target)]
            if not candidates:
                continue
            margins = yield Request(candidates)
            # Batching moves a score in its last digits, which must not pass for progress.
            if min(margins) < lowest - 1e-5 * abs(target.margin):
                lowest = min(margins)
                kept = candidates[margins.index(lowest)]
            if len(kept) == most_edits:
                return

    def _is_near(self, edits: Edits, target: Target) -> bool:
        texts = target.row.texts
        return self.settings.max_distance is None or self.settings.max_distance >= sum(
            Levenshtein.distance(texts[edit.half][edit.start : edit.end], edit.replacement)
            for edit in edits
        )
