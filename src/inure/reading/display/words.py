"""The commonest English words, which tell a decoding from a coincidence."""

from functools import cache

LISTED, COMMON = 20_000, 5000


@cache
def ranks() -> dict[str, int]:
    import wordfreq

    words = wordfreq.top_n_list("en", LISTED, "small", ascii_only=True)
    return {word: at for at, word in enumerate(words)}


def rank(string: str) -> int:
    return ranks().get(string.lower(), LISTED)


def is_word(string: str) -> bool:
    return rank(string) < LISTED
