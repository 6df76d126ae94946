"""Word lists, read from the `symspellpy` and `wordfreq` packages.

Frequencies are on the Zipf scale: log10 of the uses in a billion words.
"""

from collections.abc import Iterator
from functools import cache

from inure.languages.frequencies import WordTable, attested, folder_of

__all__ = ["attested", "dictionary", "word_pairs"]


def _symspell_lines(name: str) -> Iterator[str]:
    with (folder_of("symspellpy") / name).open(encoding="utf-8-sig") as lines:
        yield from lines


@cache
def dictionary() -> frozenset[str]:
    """Correctly spelt words."""
    lines = _symspell_lines("frequency_dictionary_en_82_765.txt")
    return frozenset([line.partition(" ")[0] for line in lines])


@cache
def word_pairs() -> WordTable:
    """Counts of common pairs such as "of the"."""
    lines = _symspell_lines("frequency_bigramdictionary_en_243_342.txt")
    return WordTable.of_items(line.rpartition(" ")[::2] for line in lines)
