"""What the languages that write words in letters, with spaces between them, have in common."""

import string
from functools import cache
from itertools import islice
from typing import Any

import regex

from inure.languages.base import Language
from inure.languages.english.words import ADDRESS
from inure.languages.frequencies import attested
from inure.spans import Texts, Word


class Alphabetic(Language):
    has_spaces = True
    script = "Latin"
    letters = string.ascii_lowercase
    one_letter_words = ""
    negations: frozenset[str] = frozenset()

    def words(self, texts: Texts) -> list[Word]:
        return [
            Word(match[0], match.start(), match.end(), segment)
            for segment, text in enumerate(texts)
            for match in _word(self.script).finditer(ADDRESS.sub(lambda at: "0" * len(at[0]), text))
        ]

    def units(self, texts: Texts) -> list[Word]:
        return self.words(texts)

    def zipf(self, word: str) -> float:
        return attested(self.code).get(word.casefold(), 0)

    def neutral_words(self, count: int) -> list[str]:
        """There is no list of sentiment for these languages, so only negations are left out."""
        spared, letters = self.stop_words | self.negations, set(self.letters)
        content = (word for word in attested(self.code) if len(word) > 2 and letters >= set(word))
        return list(islice((word for word in content if word not in spared), count))


@cache
def _word(script: str) -> Any:
    """An apostrophe parts two words, as in l'homme."""
    letter = rf"\p{{{script}}}"
    return regex.compile(rf"(?<![\w@]){letter}[{letter}\p{{M}}]*+(?!\w)")
