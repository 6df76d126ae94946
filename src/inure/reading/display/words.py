"""The commonest English words, which tell a decoding from a coincidence."""

from functools import cache
from itertools import islice

from inure.languages.frequencies import bands

LISTED, COMMON = 20_000, 5000


@cache
def ranks() -> dict[str, int]:
    listed = (word for _, words in bands("en", "small") for word in words)
    words = (word for word in listed if word.isascii() and "00" not in word)  # 00 is any number.
    return {word: at for at, word in enumerate(islice(words, LISTED))}


def rank(string: str) -> int:
    return ranks().get(string.lower(), LISTED)


def is_word(string: str) -> bool:
    return rank(string) < LISTED
