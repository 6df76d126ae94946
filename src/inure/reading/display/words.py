"""The commonest English words, which tell a decoding from a coincidence."""

from functools import cache


@cache
def commonest(count: int = 20_000) -> frozenset[str]:
    import wordfreq

    return frozenset(wordfreq.top_n_list("en", count, "small", ascii_only=True))


def is_word(string: str) -> bool:
    return string.lower() in commonest()
