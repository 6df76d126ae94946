"""Other spellings in the word's own letters. None of them is another common word."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations, pairwise
from random import Random

import regex

from inure.languages.base import Language
from inure.languages.english.typos import swap
from inure.languages.english.words import in_case_of
from inure.languages.known import LANGUAGES
from inure.perturbations.disguises.letters import VOWELS, letters_of, sounds_of
from inure.text.spans import Edit, edit_text

ZIPF_OF_A_COMMON_WORD = 2.7
"""Once in two million words. Readers know `itch` and `hose`, and take `fukc` for a typo."""
_LONGEST_WORD_BY_EAR = 20


def is_common(written: str, language: Language) -> bool:
    return language.zipf(written.lower()) >= ZIPF_OF_A_COMMON_WORD


def slip(word: str, rng: Random, language: Language) -> list[str]:
    """Typos that keep the first and the last letter, and spell no other word."""
    if len(word) < 3:
        return []
    letters = letters_of(language)
    at, other = (rng.randrange(1, len(word) - 1) for _ in range(2))
    new = rng.choice(letters.upper() if word.isupper() else letters)[0]
    found = [word[:at] + word[at] + word[at:], word + word[-1]]
    if len(word) > 3:
        found += [swap(word, rng.randrange(1, len(word) - 2)), word[:other] + new + word[other:]]
    if len(word) > 4:
        found += [word[:at] + word[at + 1 :], word[:other] + new + word[other + 1 :]]
    return _no_words(found, language)


def no_vowels(word: str, rng: Random, language: Language) -> list[str]:
    """One inner vowel dropped, and all of them."""
    places = [at for at in range(1, len(word) - 1) if word[at].lower() in VOWELS]
    if len(word) < 4 or not places:
        return []
    found = (
        "".join(letter for at, letter in enumerate(word) if at not in dropped)
        for dropped in ([rng.choice(places)], places)
    )
    return _no_words((new for new in found if 3 * len(new) >= 2 * len(word)), language)


def sound(word: str, rng: Random, language: Language) -> list[str]:
    """Spelt as it sounds, as in phuck and kash."""
    found = _no_words(sound_spellings(word, language), language) if len(word) > 2 else []
    return rng.sample(found, min(len(found), 4))


def sound_spellings(word: str, language: Language) -> Iterator[str]:
    for pattern, written in sounds_of(language):
        new, count = regex.subn(pattern, written, word.lower(), count=1)
        if count:
            yield in_case_of(word, new)


@lru_cache(maxsize=5000)
def spellings_by_ear(word: str, language_name: str) -> list[str]:
    """Several rules at once, as in kawl and mohbyle: two of them, or three from six letters."""
    if not 2 < len(word) <= _LONGEST_WORD_BY_EAR:
        return []
    language = LANGUAGES[language_name]
    changes = sorted(
        Edit(match.start(), match.end(), match.expand(written), "sound")
        for pattern, written in sounds_of(language, by_ear=True)
        for match in regex.finditer(pattern, word.lower())
    )
    found = (
        in_case_of(word, edit_text(word.lower(), chosen))
        for count in range(1, 3 if len(word) < 6 else 4)
        for chosen in combinations(changes, count)
        if all(first.end <= second.start for first, second in pairwise(chosen))
    )
    return _no_words((new for new in found if new != word), language)


def every_typo(word: str, language: Language) -> list[str]:
    """Each deletion, swap of neighbours, substitution and insertion."""
    letters = letters_of(language)
    letters = letters.replace("ß", "").upper() if word.isupper() else letters
    found = [word[:at] + word[at + 1 :] for at in range(len(word))]
    found += [swap(word, at) for at in range(len(word) - 1)]
    for gone in (1, 0):
        places = range(len(word) + 1 - gone)
        found += [word[:at] + new + word[at + gone :] for at in places for new in letters]
    return [new for new in dict.fromkeys(found) if new and new != word]


def _no_words(found: Iterable[str], language: Language) -> list[str]:
    return [new for new in dict.fromkeys(found) if not is_common(new, language)]
