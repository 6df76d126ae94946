"""How much of a text an attack may change, and which parts it must leave."""

import copy
import math
from collections.abc import Iterable
from itertools import accumulate, compress

import regex
from pydantic import Field, field_validator, model_validator
from rapidfuzz.distance import Levenshtein

from inure.perturbations.validity import Validity
from inure.settings import Settings
from inure.text.spans import Edit, Edits, Texts, words_changed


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

    def most_words(self, words: int) -> float:
        """Of a text that has so many."""
        return min(self.max_words or math.inf, share_of(words, self.max_word_share))


class ScaledSettings(BudgetSettings):
    """A share of the text's words, but never fewer than `min_words`."""

    min_words: int = Field(3, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _a_given_share_is_meant(cls, given: dict[str, object]) -> dict[str, object]:
        return {"min_words": 1, **given} if "max_word_share" in given else given

    def most_words(self, words: int) -> float:
        by_share = max(share_of(words, self.max_word_share), self.min_words)
        return min(self.max_words or math.inf, by_share)


def share_of(words: int, share: float | None) -> float:
    # Rounded first, or 0.28 of 25 words would be 8.
    return max(math.ceil(round(share * words, 9)), 1) if share else math.inf


class Budget:
    def __init__(self, settings: BudgetSettings, texts: Texts, words: int) -> None:
        self._texts = texts
        self.max_distance = settings.max_distance
        self.words, self.most_words = words, settings.most_words(words)
        self._validity: Validity | None = None
        self._wants_disguises = False
        self._admitted: set[Edit] = set()
        self._protected = [
            [match.span() for match in regex.finditer(settings.protect, text) if match[0]]
            if settings.protect
            else []
            for text in texts
        ]

    def put_under(self, validity: Validity, wants_disguises: bool) -> None:
        self._validity, self._wants_disguises = validity, wants_disguises

    def for_disguises(self, most_words: float) -> "Budget":
        """The part of it that an attack which also pads may spend on the text's own words."""
        part = copy.copy(self)
        part.most_words = min(most_words, self.most_words / 2)
        part._wants_disguises, part._admitted = True, set()
        return part

    def is_open(self, start: int, end: int, segment: int) -> bool:
        if self._validity and not self._validity.spares_payload(start, end, segment):
            return False
        return not any(first < end and start < last for first, last in self._protected[segment])

    def admits(self, edit: Edit) -> bool:
        return self.is_open(edit.start, edit.end, edit.segment) and not (
            self._validity and self._wants_disguises and not self._validity.is_disguise(edit)
        )

    def allows(self, edits: Edits) -> bool:
        # A search asks about its kept edits again and again.
        if not all(map(self.admits, set(edits) - self._admitted)):
            return False
        self._admitted = set(edits)
        if sum(map(self.cost, edits)) > self.most_words:
            return False
        return self.max_distance is None or self.max_distance >= self.distance(edits)

    def distance(self, edits: Iterable[Edit]) -> int:
        return sum(Levenshtein.distance(self._original(edit), edit.replacement) for edit in edits)

    def cost(self, edit: Edit) -> int:
        """In words. One that is run together with its neighbours changes them too."""
        original = self._original(edit)
        joined = original.count(" ") if edit.kind == "run-together" else 0
        return words_changed(original, edit.replacement) + joined

    def _original(self, edit: Edit) -> str:
        return self._texts[edit.segment][edit.start : edit.end]

    def within(self, edits: Iterable[Edit]) -> Edits:
        """The first of the edits that change something, until the words run out, in order."""
        changes = [e for e in edits if e.replacement != self._original(e) and self.admits(e)]
        costs = accumulate(map(self.cost, changes))
        return tuple(sorted(compress(changes, (cost <= self.most_words for cost in costs))))

    def allowed(self, candidates: Iterable[Edits]) -> list[Edits]:
        return list(filter(self.allows, candidates))
