"""How much of a text an attack may change, and which parts it must leave."""

import math
from collections.abc import Iterable

import regex
from pydantic import Field, field_validator
from rapidfuzz.distance import Levenshtein

from inure.settings import Settings
from inure.spans import Edits, Texts, words_changed


class BudgetSettings(Settings):
    max_words: int | None = Field(None, ge=1)
    max_word_share: float | None = Field(None, gt=0, le=1)
    max_distance: int | None = Field(None, ge=1)
    protect: str | None = None

    @field_validator("protect")
    @classmethod
    def _is_a_pattern(cls, pattern: str | None) -> str | None:
        try:
            regex.compile(pattern or "")
        except regex.error as error:
            raise ValueError(f"it is not a regular expression ({error})") from None
        return pattern


class Budget:
    def __init__(self, settings: BudgetSettings, texts: Texts, words: int) -> None:
        self._texts = texts
        self._max_distance = settings.max_distance
        share = settings.max_word_share
        # Rounded first, or 0.28 of 25 words would be 8.
        by_share = max(math.ceil(round(share * words, 9)), 1) if share else math.inf
        self.most_words = min(settings.max_words or math.inf, by_share)
        self._protected = [
            [match.span() for match in regex.finditer(settings.protect, text) if match[0]]
            if settings.protect
            else []
            for text in texts
        ]

    def is_open(self, start: int, end: int, segment: int) -> bool:
        return not any(first < end and start < last for first, last in self._protected[segment])

    def allows(self, edits: Edits) -> bool:
        if not all(self.is_open(edit.start, edit.end, edit.segment) for edit in edits):
            return False
        changes = [(self._texts[e.segment][e.start : e.end], e.replacement) for e in edits]
        if sum(words_changed(*change) for change in changes) > self.most_words:
            return False
        return self._max_distance is None or self._max_distance >= sum(
            Levenshtein.distance(*change) for change in changes
        )

    def allowed(self, candidates: Iterable[Edits]) -> list[Edits]:
        return list(filter(self.allows, candidates))
