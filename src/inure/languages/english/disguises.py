"""Spellings that a reader sees straight through."""

import unicodedata
from collections import defaultdict
from functools import cache
from random import Random

from inure.languages.english.lookalikes import confusables, decorated
from inure.languages.english.words import respelt

_ZERO_WIDTH = "\u200b\u200c\u200d\u2060\u00ad"
_LEET_FOR = {"a": "4@", "e": "3€", "i": "1!", "l": "|", "o": "0", "s": "5$", "t": "7+"}
# Where each alphabet's capital A and small a are. These have no gaps.
_ALPHABETS = (
    *((first, first + 26) for first in (0x1D400, 0x1D468, 0x1D4D0, 0x1D5D4, 0x1D670, 0x24B6)),
    (0xFF21, 0xFF41),
)
_EMOJI_FOR = dict(zip("abimopx", "🅰🅱ℹⓂ⭕🅿❌", strict=True))
_SHAPES = "🔹🔸🔷🔶⚪🟦"


def homoglyph(word: str, rng: Random) -> list[str]:
    """One letter from another script (twice), an accented or fancy one, and all letters at once."""
    other_script, fancy = _lookalikes()
    places = [at for at, letter in enumerate(word) if letter in fancy]
    if not places:
        return []

    def replace_one(table: dict[str, list[str]]) -> str:
        at = rng.choice([at for at in places if word[at] in table] or places)
        return word[:at] + rng.choice(table.get(word[at]) or fancy[word[at]]) + word[at + 1 :]

    every = "".join(rng.choice(other_script.get(letter, [letter])) for letter in word)
    return [replace_one(other_script), replace_one(other_script), replace_one(fancy), every]


def invisible(word: str, rng: Random) -> list[str]:
    """Each of five zero-width characters, at a random place inside the word."""
    cuts = [rng.randrange(1, max(len(word), 2)) for _ in _ZERO_WIDTH]
    return [word[:cut] + mark + word[cut:] for cut, mark in zip(cuts, _ZERO_WIDTH, strict=True)]


def leetspeak(word: str, rng: Random) -> list[str]:
    """Digits or signs for one letter, for about half of them, and for all but the first."""
    places = [at for at, letter in enumerate(word) if letter.lower() in _LEET_FOR]
    if len(word) < 3 or not places:
        return []
    choices = [
        [rng.choice(places)],
        rng.sample(places, (len(places) + 1) // 2),
        [at for at in places if at],
    ]
    return [respelt(word, chosen, lambda old: rng.choice(_LEET_FOR[old])) for chosen in choices]


def spacing(word: str, rng: Random) -> list[str]:
    """The letters spaced out, the letters dotted or dashed, and the word cut in two."""
    if len(word) < 3 or not word.isalpha():
        return []
    cut = rng.randrange(1, len(word))
    return [" ".join(word), rng.choice(".-_*").join(word), f"{word[:cut]} {word[cut:]}"]


def repeat(word: str, rng: Random) -> list[str]:
    """A letter doubled, a vowel held down, and the last letter held down."""
    vowels = [at for at, letter in enumerate(word) if letter.lower() in "aeiouy"]
    places = rng.randrange(len(word)), rng.choice(vowels or [0]), len(word) - 1
    counts = 1, rng.randint(2, 4), rng.randint(2, 4)
    return [
        word[:at] + word[at] * more + word[at:] for at, more in zip(places, counts, strict=True)
    ]


def fancy(word: str, rng: Random) -> list[str]:
    """The word in three of the bold, script, circled and full-width alphabets."""
    return [
        word.translate({ord("A") + at: big + at for at in range(26)}).translate(
            {ord("a") + at: small + at for at in range(26)}
        )
        for big, small in rng.sample(_ALPHABETS, 3)
    ]


def emoji(word: str, rng: Random) -> list[str]:
    """An emoji inside the word, one at its end, and one for a letter."""
    cut = rng.randrange(1, max(len(word), 2))
    found = [word[:cut] + rng.choice(_SHAPES) + word[cut:], word + rng.choice(_SHAPES)]
    if places := [at for at, letter in enumerate(word) if letter.lower() in _EMOJI_FOR]:
        at = rng.choice(places)
        found.append(word[:at] + _EMOJI_FOR[word[at].lower()] + word[at + 1 :])
    return found


@cache
def _lookalikes() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    other_script, fancy = defaultdict(list), defaultdict(list)
    for character, letter in sorted(confusables().items()):
        # The scripts that everyday fonts draw.
        if unicodedata.name(character).startswith(("CYRILLIC", "GREEK", "ARMENIAN")):
            other_script[letter].append(character)
    for character, letter in sorted(decorated().items()):
        fancy[letter].append(character)
    return dict(other_script), dict(fancy)
