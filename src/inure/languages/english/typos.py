"""Typing errors."""

import math
import string
from functools import cache, lru_cache
from random import Random

from rapidfuzz.distance import OSA

from inure.languages.english.dictionary import attested, dictionary
from inure.languages.english.words import in_case_of, is_negation

_QWERTY = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SHORTEST_WORD_FOR_TWO_TYPOS = 5
_ZIPF_OF_A_WORD_THAT_READERS_KNOW = 2.0


def swap(word: str, at: int) -> str:
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def typo(word: str, rng: Random) -> list[str]:
    """One swap, substitution, deletion and insertion, each at a random place."""
    if len(word) < 2:
        return []
    changed, deleted, inserted = (rng.randrange(len(word)) for _ in range(3))
    return [
        swap(word, rng.randrange(len(word) - 1)),
        word[:changed] + rng.choice(string.ascii_letters) + word[changed + 1 :],
        word[:deleted] + word[deleted + 1 :],
        word[:inserted] + rng.choice(string.ascii_letters) + word[inserted:],
    ]


def double_typo(word: str, rng: Random) -> list[str]:
    """Two typos in a word. A short word gets one, or nobody could read it."""
    if len(word) < _SHORTEST_WORD_FOR_TWO_TYPOS:
        return typo(word, rng)
    twice = []
    for kind in range(4):
        # A typo may change nothing, or undo the one before it.
        tries = (rng.choice(typo(typo(word, rng)[kind], rng)) for _ in range(20))
        twice.append(next((new for new in tries if OSA.distance(word, new) == 2), word))
    return twice


def inner_typo(word: str, rng: Random) -> list[str]:
    """A space, a deletion and a swap that all keep the first and the last letter."""
    found = []
    if len(word) > 1:
        cut = rng.randrange(1, len(word))
        found.append(f"{word[:cut]} {word[cut:]}")
    if len(word) > 2:
        deleted = rng.randrange(1, len(word) - 1)
        found.append(word[:deleted] + word[deleted + 1 :])
    if len(word) > 3:
        found.append(swap(word, rng.randrange(1, len(word) - 2)))
    return found


def keyboard(word: str, rng: Random) -> list[str]:
    """Every inner swap, deletion and neighbouring key, and a random letter at each inner place."""
    if not 4 <= len(word) <= 30:
        return []
    found = [swap(word, at) for at in range(1, len(word) - 2)]
    for at in range(1, len(word) - 1):
        keys = (in_case_of(word[at], key) for key in _keys_around(word[at].lower()))
        found += [word[:at] + new + word[at + 1 :] for new in ("", *keys)]
    letters = ((at, rng.choice(string.ascii_lowercase)) for at in range(1, len(word)))
    return found + [word[:at] + letter + word[at:] for at, letter in letters]


def real_word(word: str, rng: Random) -> list[str]:
    """Up to 8 typos that spell another word, which no spelling check objects to."""
    others = _words_one_typo_away(word.lower()) if 4 <= len(word) <= 30 else []
    others = [] if is_negation(word) else [other for other in others if not is_negation(other)]
    return [in_case_of(word, other) for other in rng.sample(others, min(len(others), 8))]


@cache
def _keys_around(key: str) -> list[str]:
    # Each row of keys lies half a key to the right of the one above.
    where = {k: (y, x + y / 2) for y, row in enumerate(_QWERTY) for x, k in enumerate(row)}
    if key not in where:
        return []
    return [other for other in where if 0 < math.dist(where[key], where[other]) < 1.2]


@lru_cache(maxsize=20_000)
def _words_one_typo_away(word: str) -> list[str]:
    typos = {swap(word, at) for at in range(len(word) - 1)}
    for at in range(len(word) + 1):
        for letter in ("", *string.ascii_lowercase):
            typos |= {word[:at] + letter + word[at:], word[:at] + letter + word[at + 1 :]}
    return sorted(
        other
        for other in (typos & dictionary()) - {word}
        if attested().get(other, 0) >= _ZIPF_OF_A_WORD_THAT_READERS_KNOW
    )
