"""Word lists, read from the `symspellpy` and `wordfreq` packages.

Frequencies are on the Zipf scale: log10 of the uses in a billion words.
"""

import re
from collections import defaultdict
from functools import cache

from inure.languages.frequencies import attested, folder_of

__all__ = ["attested", "count_of_pair", "dictionary"]

_LINES_OF_ONE_WORD = re.compile(r"\n(\S+) .*(?:\n\1 .*)*")


def _symspell_file(name: str) -> str:
    return (folder_of("symspellpy") / name).read_text("utf-8-sig")


@cache
def dictionary() -> frozenset[str]:
    """Correctly spelt words."""
    return frozenset(_symspell_file("frequency_dictionary_en_82_765.txt").split()[::2])


def count_of_pair(first: str, second: str) -> int:
    """0 for all but common pairs, such as "of the"."""
    _, _, rest = _pairs().get(first, "").partition(f"\n{first} {second} ")
    return int(rest.partition("\n")[0] or 0)


@cache
def _pairs() -> dict[str, str]:
    """The file's lines by their first word. To parse them all would slow the first text down."""
    found: dict[str, str] = defaultdict(str)
    lines = "\n" + _symspell_file("frequency_bigramdictionary_en_243_342.txt")
    for block in _LINES_OF_ONE_WORD.finditer(lines):
        found[block[1]] += block[0]
    return found
