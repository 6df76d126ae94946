"""Checks that a swapped word leaves the meaning roughly alone."""

from collections.abc import Sequence
from functools import lru_cache

import regex
from pydantic import Field

from inure.attacks.budget import BudgetSettings
from inure.languages.english.sense import fitting_words
from inure.languages.english.thesaurus import synonyms
from inure.languages.english.words import in_case_of
from inure.models.helpers.lazy import sentence_encoder
from inure.text.spans import Edit, Edits, Word, edit_text

_SEVEN_WORDS_BEFORE = regex.compile(r"(?r)(?:\S{1,40}\s{0,3}){0,7}\Z")
_SEVEN_WORDS_AFTER = regex.compile(r"(?:\s{0,3}\S{1,40}){0,7}")
_NEIGHBOURS = 15  # Further ones share a topic with the word, and seldom its sense.


class MeaningSettings(BudgetSettings):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    min_similarity: float = Field(0.8, ge=-1, le=1)


class MaskedLmSettings(MeaningSettings):
    masked_lm: str = "distilbert/distilbert-base-uncased"


class SynonymSettings(MeaningSettings):
    synonyms: str | None = None
    candidates: int = Field(50, ge=1)
    min_similarity: float = Field(0.85, ge=-1, le=1)


def swap_for(word: Word, other: str) -> Edit:
    return Edit(word.start, word.end, in_case_of(word.text, other), "swap", word.segment)


class MeaningCheck:
    def __init__(self, settings: MeaningSettings, device: str | None) -> None:
        self.encoder = sentence_encoder(settings.encoder, device)
        self._min_similarity = settings.min_similarity

    def swaps(self, word: Word, others: Sequence[str], text: str, kept: Edits) -> list[Edit]:
        """The swaps that keep the 15 words around them close to the original, closest first."""
        if not others:
            return []
        start = _SEVEN_WORDS_BEFORE.search(text, endpos=word.start).start()
        end = _SEVEN_WORDS_AFTER.match(text, pos=word.end).end()
        # Earlier swaps count too, so that meaning cannot drift. Typos are not a change of meaning.
        earlier = [
            edit
            for edit in kept
            if edit.kind == "swap" and edit.segment == word.segment and start <= edit.start < end
        ]
        swaps = [swap_for(word, other) for other in others]
        windows = [edit_text(text[:end], [*earlier, swap])[start:] for swap in swaps]
        scores = self.encoder.similarities(text[start:end], windows, low_precision=True)
        closest_first = sorted(zip(scores, swaps, strict=True), reverse=True)
        return [swap for score, swap in closest_first if score >= self._min_similarity]


class SynonymCheck(MeaningCheck):
    """A meaning check that also proposes the words."""

    def __init__(self, settings: SynonymSettings, device: str | None) -> None:
        super().__init__(settings, device)
        self._synonyms, self._count = synonyms(settings.synonyms), settings.candidates
        self.alternatives = lru_cache(maxsize=10_000)(self._alternatives)

    def _alternatives(self, word: str) -> list[str]:
        """Listed synonyms, then the nearest words by embedding."""
        found = self._synonyms.inflected(word)
        if self.encoder.is_one_token(word):  # Its pieces' neighbours would be unrelated.
            found += self.encoder.neighbours(word, _NEIGHBOURS)
        return fitting_words(word, dict.fromkeys(found))[: self._count]
