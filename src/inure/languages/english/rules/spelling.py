"""The words that a misspelt string may stand for, each with the cost of getting there.

A cost is in powers of ten: a reading that costs 2 must be 100 times likelier than the string.
"""

from itertools import islice, product
from typing import NamedTuple

import regex
from rapidfuzz.distance import OSA

from inure.languages.english.lookalikes import LEET
from inure.languages.english.rules.lexicon import Lexicon

# There are few ways to swap, drop or double a letter, and many to add or change one.
_DOUBLED, _SWAPPED, _DROPPED, _ADDED, _CHANGED = 1.5, 1.7, 2.2, 3.0, 3.3
_TWO_TYPOS, _MADE_UP_LETTER, _RUN_TOGETHER = 3.8, 0.9, 3.0
SLIP, ONE_TYPO = _SWAPPED, _CHANGED
"""The most that a swapped or doubled letter costs, and the most that any single typo does."""
_STRETCHED = regex.compile(r"([a-z])\1{2,}")
_QUANTITY = regex.compile(
    r"[$€+]?\d+(?:st|nd|rd|th|'?s|[ap]m|[kmgt]b?|[kmc][gml]|hrs?|mins?|secs?|ft|in|lbs?|oz|bn|yo"
    r"|[a-z]|[ex]\d+)?|[^a-z]*"
)
_PREFIXES = ("un", "non", "dis", "mis", "anti", "over", "under", "pre", "re", "semi")
_SUFFIXES = ("ly", "ness", "less", "able", "ish", "ing", "er", "ers", "ed", "s")


class Reading(NamedTuple):
    word: str
    cost: float
    kind: str


def typo_readings(typed: str, lexicon: Lexicon) -> list[Reading]:
    if unstretched := _unstretched(typed, lexicon):
        return unstretched
    if len(typed) < 3:
        return []
    readings = [
        Reading(word, _typo_cost(typed, word), "typo")
        for word in lexicon.within(typed, 1 if len(typed) < 4 else 2)
        if word != typed and (len(word) > 4 or OSA.distance(typed, word) == 1)
    ]
    if _is_derived(typed, lexicon) or "'" in typed:
        return [reading for reading in readings if reading.cost <= _DROPPED]
    return readings + [
        Reading(f"{typed[:cut]} {typed[cut:]}", _RUN_TOGETHER, "spacing")
        for cut in range(2, len(typed) - 1)
        if lexicon.is_common_pair(typed[:cut], typed[cut:])
    ]


def leet_readings(typed: str, lexicon: Lexicon) -> list[Reading]:
    stem = typed.rstrip("0123456789$€+")
    if len(typed) < 3 or _QUANTITY.fullmatch(typed):
        return []
    options = ["aeiou" if sign == "*" else LEET.get(sign, sign) for sign in typed]
    words = [word for word in map("".join, islice(product(*options), 256)) if lexicon.knows(word)]
    if len(stem) > 1 and stem != typed and lexicon.knows(stem):
        # "top5" is a word and a number, but "pleas3" is "please".
        words = [word for word in words if lexicon.frequency(word) > lexicon.frequency(stem)]
    if typed[0] in "@$+|€!" and lexicon.knows(typed[1:]):
        # "@user" is a handle and "|one|" a table's cell, but "$ex" is "sex".
        bare = lexicon.frequency(typed[1:]) + (typed[0] == "@")
        words = [word for word in words if lexicon.frequency(word) > bare]
    return [Reading(word, 1.0, "leetspeak") for word in words if word.isalpha()]


def _is_derived(typed: str, lexicon: Lexicon) -> bool:
    """A coinage such as "uncompelling" must not become "compelling"."""
    stems = [typed.removeprefix(prefix) for prefix in _PREFIXES]
    stems += [typed.removesuffix(suffix) for suffix in _SUFFIXES]
    return any(len(stem) > 3 and lexicon.knows(stem) for stem in stems)


def _unstretched(typed: str, lexicon: Lexicon) -> list[Reading]:
    pieces = _STRETCHED.split(typed)
    if not 1 < len(pieces) < 12 or len(set(typed)) == 1:
        return []
    options = [(piece, piece * 2) if at % 2 else (piece,) for at, piece in enumerate(pieces)]
    words = map("".join, product(*options))
    return [Reading(word, 0.5, "typo") for word in words if lexicon.knows(word)]


def _typo_cost(typed: str, word: str) -> float:
    if OSA.distance(typed, word) == 2:
        made_up = sum(max(typed.count(letter) - word.count(letter), 0) for letter in set(typed))
        return _TWO_TYPOS + _MADE_UP_LETTER * made_up
    if len(typed) == len(word):
        return _SWAPPED if sorted(typed) == sorted(word) else _CHANGED
    if _undoubled(typed) == _undoubled(word):
        return _DOUBLED
    return _DROPPED if len(typed) < len(word) else _ADDED


def _undoubled(word: str) -> str:
    return regex.sub(r"(.)\1", r"\1", word)
