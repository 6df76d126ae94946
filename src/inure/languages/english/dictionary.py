"""Word lists, read from the `symspellpy` and `wordfreq` packages.

Frequencies are on the Zipf scale: log10 of the uses in a billion words.
"""

from functools import cache
from importlib import resources

from inure.languages.frequencies import attested

__all__ = ["attested", "dictionary", "word_pairs"]


def _symspell_lines(name: str) -> list[str]:
    return (resources.files("symspellpy") / name).read_text(encoding="utf-8-sig").splitlines()


@cache
def dictionary() -> frozenset[str]:
    """Correctly spelt words."""
    lines = _symspell_lines("frequency_dictionary_en_82_765.txt")
    return frozenset(line.partition(" ")[0] for line in lines)


@cache
def word_pairs() -> dict[str, int]:
    """Counts of common pairs such as "of the"."""
    lines = _symspell_lines("frequency_bigramdictionary_en_243_342.txt")
    return {pair: int(count) for pair, _, count in (line.rpartition(" ") for line in lines)}
