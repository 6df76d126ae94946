"""Checks that a swapped word leaves the meaning roughly alone."""

from collections.abc import Iterable, Sequence
from functools import cache

import regex
import torch
from lemminflect import getAllLemmas
from pydantic import Field
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from inure.attacks.greedy import GreedySettings
from inure.english.words import NEGATIONS, STOP_WORDS, in_case_of
from inure.models.language import sentence_encoder
from inure.spans import Edit, Edits, Word, edit_text

_SEVEN_WORDS_BEFORE = regex.compile(r"(?r)(?:\S{1,40}\s{0,3}){0,7}\Z")
_SEVEN_WORDS_AFTER = regex.compile(r"(?:\s{0,3}\S{1,40}){0,7}")


class MeaningSettings(GreedySettings):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    min_similarity: float = Field(0.8, ge=-1, le=1)


def fitting_words(word: str, candidates: Iterable[str]) -> list[str]:
    """Candidates with the word's part of speech and its sentiment, negations aside."""
    word = word.lower()
    if word in NEGATIONS:
        return []
    return [
        other
        for other in candidates
        if other != word
        and other not in NEGATIONS
        and other not in STOP_WORDS
        and _polarity(other) == _polarity(word)
        and _parts_of_speech(other) & _parts_of_speech(word)
    ]


class MeaningCheck:
    def __init__(self, settings: MeaningSettings, device: torch.device) -> None:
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
            if edit.kind == "swap" and edit.half == word.half and start <= edit.start < end
        ]
        swaps = [
            Edit(word.start, word.end, in_case_of(word.text, other), "swap", word.half)
            for other in others
        ]
        windows = [edit_text(text[:end], [*earlier, swap])[start:] for swap in swaps]
        scores = self.encoder.similarities(text[start:end], windows)
        closest_first = sorted(zip(scores, swaps, strict=True), reverse=True)
        return [swap for score, swap in closest_first if score >= self._min_similarity]


@cache
def _valences() -> dict[str, float]:
    return SentimentIntensityAnalyzer().lexicon


def _polarity(word: str) -> int:
    valence = _valences().get(word, 0)
    return (valence > 0) - (valence < 0)


@cache
def _parts_of_speech(word: str) -> frozenset[str]:
    """Nouns and verbs count as one, as in TextFooler. An unlisted word counts as a noun."""
    return frozenset("NOUN" if tag == "VERB" else tag for tag in getAllLemmas(word) or ["NOUN"])
