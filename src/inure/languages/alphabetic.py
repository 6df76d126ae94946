"""What the languages that write words in letters, with spaces between them, have in common."""

import string
import tomllib
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import regex

from inure.languages.base import Language
from inure.languages.frequencies import commonest_first, zipf_table
from inure.text.addresses import words_outside_addresses
from inure.text.spans import Texts, Word


class Alphabetic(Language):
    has_spaces = True
    script = "Latin"
    letters = string.ascii_lowercase
    negations: frozenset[str] = frozenset()
    endings: tuple[str, ...] = ()
    """Of inflected and derived words."""

    def words(self, texts: Texts) -> list[Word]:
        return words_outside_addresses(_word(self.script), texts)

    def units(self, texts: Texts) -> list[Word]:
        return self.words(texts)

    def zipf(self, word: str) -> float:
        return round(zipf_table(self.code).get(word.casefold()), 2)

    def neutral_words(self, count: int) -> list[str]:
        """There is no list of sentiment for these languages, so only negations are left out."""
        spared, letters = self.stop_words | self.negations, set(self.letters)
        words = commonest_first(self.code)
        content = (word for word in words if len(word) > 2 and letters >= set(word))
        return list(islice((word for word in content if word not in spared), count))

    def hidden_words(self) -> dict[str, float]:
        lines = (Path(__file__).parent / self.name / "hidden.txt").read_text("utf-8").splitlines()
        listed = (word for line in lines if not line.startswith("#") for word in line.split())
        stems = {word.rstrip("+").casefold(): 1.0 + word.endswith("+") for word in listed}
        forms = {stem + ending: level for stem, level in stems.items() for ending in self.endings}
        known = zipf_table(self.code)
        return {form: level for form, level in forms.items() if known.get(form) > 2} | stems


class Listed(Alphabetic):
    """A language whose folder holds only data."""

    def __init__(self, name: str) -> None:
        own = tomllib.loads((Path(__file__).parent / name / "language.toml").read_text("utf-8"))
        self.name, self.code = name, own["code"]
        self.script = own.get("script", self.script)
        self.letters = own["letters"]
        self.capitalises_nouns = own.get("capitalises_nouns", False)
        self.endings = tuple(own["endings"].split())
        self.stop_words = frozenset(own["stop_words"].split())
        self.negations = frozenset(own["negations"].split())
        self.empty_sentences = tuple(own["empty_sentences"])


@cache
def _word(script: str) -> Any:
    """An apostrophe parts two words, as in l'homme."""
    letter = rf"\p{{{script}}}"
    return regex.compile(rf"(?<![\w@]){letter}[{letter}\p{{M}}]*+(?!\w)")
