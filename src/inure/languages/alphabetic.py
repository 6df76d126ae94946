"""What the languages that write words in letters, with spaces between them, have in common."""

import string
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import regex

from inure.languages.base import Language
from inure.languages.english.words import ADDRESS
from inure.languages.frequencies import attested
from inure.text.spans import Texts, Word

_SHAPES = r"""rn>m vv>w cl>d l>i |<>k |3>b l3>b 13>b |)>d |-|>h |_|>u |_>l \/>v /\>a /-\>a ()>o []>o
    ><>x |\|>n |2>r"""


class Alphabetic(Language):
    has_spaces = True
    script = "Latin"
    letters = string.ascii_lowercase
    one_letter_words = ""
    vowels = "aeiouyáàâãäąéèêëęíìîïóòôõöúùûü"
    negations: frozenset[str] = frozenset()
    endings: tuple[str, ...] = ()
    """Of inflected and derived words. The first three end the forms that a dictionary lists."""
    beginnings: tuple[str, ...] = ()
    sounds = ""
    """Spellings by sound, as written>meant."""
    capitalises_nouns = False
    compounding = 5.5
    """How many powers of ten rarer two words are as a new compound than side by side."""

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

    def likely_targets(self, count: int) -> list[str]:
        letters, general = set(self.letters + "'"), attested(self.code)
        stems = self.hidden_words()
        forms = (stem + ending for stem in stems for ending in self.endings)
        hidden = [*stems, *(form for form in forms if general.get(form, 0) >= 2.3)]
        return list(
            islice((word for word in chain(hidden, general) if letters >= set(word)), count)
        )

    def dictionary(self) -> frozenset[str]:
        """Correctly spelt words, where a package has them."""
        return frozenset()

    def attraction(self, first: str, second: str) -> float:
        """How many powers of ten likelier the pair is than chance, where a package tells."""
        return 0

    def hidden_words(self) -> dict[str, bool]:
        """Those that people disguise, and whether each is among the most often disguised."""
        lines = (Path(__file__).parent / self.name / "hidden.txt").read_text("utf-8").splitlines()
        listed = (word for line in lines if not line.startswith("#") for word in line.split())
        return {word.rstrip("+"): word.endswith("+") for word in listed}

    def rewrites(self) -> dict[str, dict[str, float]]:
        """Strings that stand for others, by shape or by sound, with costs in powers of ten."""
        found: dict[str, dict[str, float]] = {}
        shapes = _SHAPES if self.script == "Latin" else ""
        for listed, cost in ((self.sounds, 1.2), (shapes, 0.9)):
            for written, _, meant in (one.rpartition(">") for one in listed.split()):
                found.setdefault(written, {})[meant] = cost
        return found

    def letters_like(self, plain: str) -> dict[str, float]:
        """Its own letters that look like a plain Latin string or a digit, with their costs."""
        return {plain: 0.0} if plain.isascii() and plain.isalpha() else {}


@cache
def _word(script: str) -> Any:
    """An apostrophe parts two words, as in l'homme."""
    letter = rf"\p{{{script}}}"
    return regex.compile(rf"(?<![\w@]){letter}[{letter}\p{{M}}]*+(?!\w)")
