"""Pinyin syllables. A reading is a syllable and its tone, as in `wei1`; ü is written `v`."""

import unicodedata
from collections.abc import Container
from functools import cache

_NEAR_INITIALS = (("zh", "z"), ("ch", "c"), ("sh", "s"), ("n", "l"))
_NEAR_FINALS = (("ang", "an"), ("eng", "en"), ("ing", "in"))
_LONGEST_SYLLABLE = len("zhuang")


def syllable_of(reading: str) -> str:
    return reading[:-1]


@cache
def near_syllables(syllable: str) -> frozenset[str]:
    """The syllables, real or not, that regional accents merge with this one."""
    near = set()
    for pair in _NEAR_INITIALS:
        for old, new in (pair, pair[::-1]):
            if syllable.startswith(old):
                near.add(new + syllable.removeprefix(old))
    for pair in _NEAR_FINALS:
        for old, new in (pair, pair[::-1]):
            if syllable.endswith(old):
                near.add(syllable.removesuffix(old) + new)
    return frozenset(near)


def without_tones(letters: str) -> str:
    """Lower-case pinyin with no marks, one letter for each of `letters`."""
    forms = (unicodedata.normalize("NFKD", letter).lower() for letter in letters)
    return "".join("v" if form.startswith("u\u0308") else form[0] for form in forms)


def split_syllables(letters: str, known: Container[str], most: int) -> list[str] | None:
    """`letters` as at most `most` syllables, longest first, or None if they are not pinyin."""
    if not letters or not most:
        return None if letters else []
    for length in range(min(len(letters), _LONGEST_SYLLABLE), 0, -1):
        if letters[:length] in known:
            rest = split_syllables(letters[length:], known, most - 1)
            if rest is not None:
                return [letters[:length], *rest]
    return None
