"""Words that a script without spaces hides from its word list: slang, names and set phrases."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import regex

from inure.text.spans import Texts

_RUN = regex.compile(r"\p{Han}+")
_LONGEST, _LEAST_ROWS, _LEAST_ATTRACTION = 3, 2, 12


def coinages(rows: Sequence[Texts]) -> set[str]:
    """Characters that recur side by side far more often than chance would have them."""
    counts = Counter(gram for texts in rows for gram in set(_grams(texts)))
    total = sum(count for gram, count in counts.items() if len(gram) == 1)
    return {
        gram
        for gram, count in counts.items()
        if count >= _LEAST_ROWS
        and all(
            (count - 1) * total >= _LEAST_ATTRACTION * counts[gram[:cut]] * counts[gram[cut:]]
            for cut in range(1, len(gram))
        )
    }


def coinages_in(texts: Texts, known: Collection[str]) -> list[str]:
    return [gram for gram in _grams(texts) if gram in known]


def _grams(texts: Texts) -> Iterator[str]:
    for run in _RUN.findall(" ".join(texts)):
        for size in range(1, _LONGEST + 1):
            yield from (run[at : at + size] for at in range(len(run) - size + 1))
