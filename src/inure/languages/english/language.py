"""English, behind the protocol."""

from collections.abc import Sequence
from itertools import islice

from inure.languages.alphabetic import Alphabetic
from inure.languages.english.dictionary import attested, dictionary
from inure.languages.english.words import STOP_WORDS, find_words, is_negation
from inure.spans import Texts, Word


class English(Alphabetic):
    name, code = "english", "en"
    one_letter_words = "aiu"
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
        content = (w for w in attested() if len(w) > 2 and w in dictionary() and w.isalpha())
        fit = (w for w in content if not (w in spared or is_negation(w) or polarity(w)))
        return list(islice(fit, count))
