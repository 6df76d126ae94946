"""The one edit that puts in another word of the same meaning."""

from functools import lru_cache
from random import Random

from inure.languages.english.words import STOP_WORDS, in_case_of


def synonym(word: str, rng: Random) -> list[str]:
    """Up to 4 WordNet synonyms with the word's form and sentiment. Some will have another sense."""
    others = synonyms_of(word.lower())
    return [in_case_of(word, other) for other in rng.sample(others, min(len(others), 4))]


@lru_cache(maxsize=50_000)
def synonyms_of(word: str) -> list[str]:
    # Imported late, since the other edits need none of these tables.
    from inure.languages.english.sense import fitting_words
    from inure.languages.english.thesaurus import synonyms

    listed = [] if word in STOP_WORDS else synonyms().inflected(word)
    return fitting_words(word, filter(str.isalpha, listed))
