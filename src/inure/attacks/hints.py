"""What the audited rows say about which words matter, before the model is asked anything.

It rests on the data alone, so the order of the searches and resuming cannot change it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from inure.data.rows import Row
from inure.languages.base import Language
from inure.perturbations.prose import language_for, prose_words

_MOST_ROWS, _CHARACTERS_OF_A_ROW = 2000, 5000
_COMMONEST_ZIPF = 7.5


class Hints:
    def __init__(self, rows: Sequence[Row]) -> None:
        sample = rows[:: len(rows) // _MOST_ROWS + 1]
        self._rows = Counter(row.label for row in sample)
        self._with_word: dict[str, Counter[str]] = defaultdict(Counter)
        for row in sample:
            starts = tuple(text[:_CHARACTERS_OF_A_ROW] for text in row.texts)
            for word in {word.text.lower() for word in prose_words(starts)}:
                self._with_word[word][row.label] += 1

    def weight(self, word: str, label: str, language: Language | None) -> float:
        """High for a word that other rows of this label favour, and a little for a rare one."""
        own = language_for(word, language)
        counts = self._with_word.get(word, Counter())
        alike, unlike = max(counts[label] - 1, 0), counts.total() - counts[label]
        share = (self._rows[label] + 1) / (self._rows.total() + 2)
        # One more row, divided as the labels are, so that a word never seen favours neither.
        odds = math.log((alike + share) / share) - math.log((unlike + 1 - share) / (1 - share))
        rarity = min(_COMMONEST_ZIPF - own.zipf(word), 3.5) / 3.5
        return odds + rarity - (word in own.stop_words)
