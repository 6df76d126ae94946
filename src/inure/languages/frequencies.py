"""Word frequencies from the `wordfreq` package, on the Zipf scale: log10 of the uses in a billion.

Its words are case-folded, so German ß is ss.
"""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgpack
import numpy as np
from numpy.typing import NDArray

NAMES = dict(
    pair.split(":")
    for pair in """en:english es:spanish fr:french de:german it:italian pt:portuguese nl:dutch
    pl:polish ru:russian ar:arabic bg:bulgarian bn:bengali ca:catalan cs:czech da:danish el:greek
    fa:persian fi:finnish fil:filipino he:hebrew hi:hindi hu:hungarian id:indonesian is:icelandic
    ko:korean lt:lithuanian lv:latvian mk:macedonian ms:malay nb:norwegian ro:romanian
    sh:serbo-croatian sk:slovak sl:slovenian sv:swedish ta:tamil tr:turkish uk:ukrainian ur:urdu
    vi:vietnamese ja:japanese zh:chinese""".split()
)
"""The languages that have a word list, by code."""


def folder_of(package: str) -> Path:
    """For a package of word lists, whose import takes longer than reading its files."""
    found = find_spec(package)
    assert found and found.origin
    return Path(found.origin).parent


def bands(code: str, size: str = "large", rarest: float = 0.0) -> Iterator[tuple[float, list[str]]]:
    """Words of equal frequency, the commonest first. Some languages have only a small list."""
    paths = (folder_of("wordfreq") / f"data/{one}_{code}.msgpack.gz" for one in (size, "small"))
    with gzip.open(next(filter(Path.exists, paths))) as file:
        unpacker = msgpack.Unpacker(file, read_size=1 << 16)
        count = unpacker.read_array_header() - 1
        unpacker.skip()  # The format's header.
        for centibels in range(min(count, round(100 * (9 - rarest)) + 1)):
            yield 9 - centibels / 100, unpacker.unpack()


def commonest_first(code: str) -> Iterator[str]:
    return (word for _, words in bands(code) for word in words)


@cache
def attested(code: str = "en", size: str = "large") -> dict[str, float]:
    """Whatever people often write, names, slang and misspellings included."""
    return {word: zipf for zipf, words in bands(code, size) for word in words}


class WordTable:
    """Numbers by word, in a tenth of a dictionary's memory. It keeps the words' hashes alone."""

    def __init__(self, hashes: NDArray[np.int64], values: NDArray[np.float32]) -> None:
        order = hashes.argsort()
        self._hashes, self._values = hashes[order], values[order]

    @staticmethod
    def of_groups(groups: Iterable[tuple[float, Sequence[str]]]) -> "WordTable":
        hashed = [(value, np.fromiter(map(hash, words), np.int64)) for value, words in groups]
        values, hashes = zip(*hashed, strict=True)
        repeated = np.repeat(np.array(values, np.float32), list(map(len, hashes)))
        return WordTable(np.concatenate(hashes), repeated)

    def all(self, word: str) -> NDArray[np.float32]:
        key = hash(word)
        first, last = self._hashes.searchsorted((key, key + 1)).tolist()
        return self._values[first:last]

    def get(self, word: str) -> float:
        """0 for a word that it lacks."""
        at = self._hashes.searchsorted(key := hash(word))
        return (
            self._values.item(at) if at < len(self._hashes) and self._hashes.item(at) == key else 0
        )


@cache
def zipf_table(code: str) -> WordTable:
    return WordTable.of_groups(bands(code))
