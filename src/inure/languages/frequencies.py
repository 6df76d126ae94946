"""Word frequencies from the `wordfreq` package, on the Zipf scale: log10 of the uses in a billion.

Its words are case-folded, so German ß is ss.
"""

from functools import cache


def read_frequencies(code: str, size: str, rarest: float = 0.0) -> dict[str, float]:
    """The commonest word first."""
    import wordfreq  # Its import takes longer than most commands' whole start.

    frequencies: dict[str, float] = {}
    bands = wordfreq.read_cBpack(wordfreq.available_languages(size)[code])
    for centibels, words in enumerate(bands[: round(100 * (9 - rarest)) + 1]):
        frequencies.update(dict.fromkeys(words, 9 - centibels / 100))
    return frequencies


@cache
def attested(code: str = "en", size: str = "large") -> dict[str, float]:
    """Whatever people often write, names, slang and misspellings included."""
    return read_frequencies(code, size)
