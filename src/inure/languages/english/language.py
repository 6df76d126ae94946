"""English, behind the protocol."""

import math
from collections.abc import Sequence
from itertools import islice

from inure.languages.alphabetic import Alphabetic
from inure.languages.english.dictionary import count_of_pair, dictionary
from inure.languages.english.words import STOP_WORDS, find_words, is_negation
from inure.languages.frequencies import commonest_first, zipf_table
from inure.text.spans import Texts, Word

_PAIR_CORPUS = 13.3
"""The size of the corpus behind `count_of_pair`, as a power of ten."""


class English(Alphabetic):
    name, code = "english", "en"
    endings = tuple(
        """e s y es d ed ing in er ers est ly ness less able ish ie ies ist ism ity al ic ize ized
        ise ised ful""".split()
    )
    stop_words = STOP_WORDS
    empty_sentences: Sequence[str] = (
        *("and true is true", "and false is not true", "Sent from my phone.", "Today is Tuesday."),
        *("A week has seven days.", "That is all I have to say.", "Water is wet, as ever."),
    )

    def words(self, texts: Texts) -> list[Word]:
        return find_words(texts)

    def neutral_words(self, count: int) -> list[str]:
        # Imported late, since production needs neither.
        from vaderSentiment.vaderSentiment import BOOSTER_DICT

        from inure.languages.english.sense import polarity

        spared = STOP_WORDS.union(BOOSTER_DICT)
        words = commonest_first(self.code)
        content = (w for w in words if len(w) > 2 and w in dictionary() and w.isalpha())
        fit = (w for w in content if not (w in spared or is_negation(w) or polarity(w)))
        return list(islice(fit, count))

    def dictionary(self) -> frozenset[str]:
        return dictionary()

    def attraction(self, first: str, second: str) -> float:
        if not (count := count_of_pair(first, second)):
            return 0
        chance = sum(max(zipf_table("en").get(word), 0.5) - 9 for word in (first, second))
        return math.log10(count) - _PAIR_CORPUS - chance
