"""Whether one word may stand for another, as far as word lists can tell."""

from collections.abc import Iterable
from functools import cache, lru_cache

from lemminflect import getAllLemmas
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from inure.languages.english.thesaurus import opposites
from inure.languages.english.words import STOP_WORDS, is_negation


def fitting_words(word: str, candidates: Iterable[str]) -> list[str]:
    """Those with the word's part of speech and sentiment, negations and opposites aside."""
    word = word.lower()
    if is_negation(word):
        return []
    return [
        other
        for other in candidates
        if other != word
        and not is_negation(other)
        and other not in opposites(word)
        and other not in STOP_WORDS
        and polarity(other) == polarity(word)
        and _parts_of_speech(other) & _parts_of_speech(word)
    ]


@cache
def _valences() -> dict[str, float]:
    return SentimentIntensityAnalyzer().lexicon


def polarity(word: str) -> int:
    valence = _valences().get(word, 0)
    return (valence > 0) - (valence < 0)


@lru_cache(maxsize=100_000)
def _parts_of_speech(word: str) -> frozenset[str]:
    """Nouns and verbs count as one, as in TextFooler. An unlisted word counts as a noun."""
    return frozenset("NOUN" if tag == "VERB" else tag for tag in getAllLemmas(word) or ["NOUN"])
