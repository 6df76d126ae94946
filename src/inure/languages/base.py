"""What the layers above may ask of a language."""

from collections.abc import Sequence
from typing import Protocol

from inure.text.spans import Texts, Word


class Language(Protocol):
    name: str
    code: str
    """ISO 639-1."""
    has_spaces: bool
    """Whether spaces stand between its words."""
    capitalises_nouns: bool = False
    stop_words: frozenset[str]
    empty_sentences: Sequence[str]
    """Sentences that say nothing, for padding."""

    def words(self, texts: Texts) -> list[Word]:
        """Its words in these texts. Addresses, handles and numbers are none."""

    def units(self, texts: Texts) -> list[Word]:
        """What one disguise changes: a word, or a Chinese character."""

    def zipf(self, word: str) -> float:
        """log10 of its uses in a billion words, or 0 for a string that nobody writes."""

    def neutral_words(self, count: int) -> list[str]:
        """Common words that carry no negation and no sentiment, the commonest first."""

    def hidden_words(self) -> dict[str, float]:
        """Those that people disguise, with 2 for the most often disguised and 1 for the others."""
        return {}

    def dictionary(self) -> frozenset[str]:
        """Correctly spelt words, where a package has them."""
        return frozenset()

    def attraction(self, first: str, second: str) -> float:
        """How many powers of ten likelier the pair is than chance, where a package tells."""
        return 0
