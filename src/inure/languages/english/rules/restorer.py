"""The English restorer: from a disguised text to the edits that bring back what was meant."""

import math
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import regex

from inure.folders import read_json
from inure.languages.english.dictionary import attested
from inure.languages.english.lookalikes import INVISIBLE, letter_behind
from inure.languages.english.rules import spacing
from inure.languages.english.rules.characters import fold, is_foreign, unmask
from inure.languages.english.rules.lexicon import Lexicon, frequency_as_written, is_another_language
from inure.languages.english.rules.spelling import (
    ONE_TYPO,
    SLIP,
    Reading,
    leet_readings,
    typo_readings,
)
from inure.languages.english.words import ADDRESS, in_case_of
from inure.text.spans import Edit, edit_texts

FILE = "restorer.json"
_NEWEST_FORMAT = 2
_CONTEXT_WEIGHT = 0.7
_JOINERS = (spacing.cut_by_emoji, spacing.spaced_out, spacing.cut_in_two)
_RESPELLABLE = regex.compile(r"[a-z0-9'@$!|+*€¢]{1,40}")
_CLITIC = regex.compile(r"(?:'s|'ll|'re|'ve|'d|'m|n't)$")
_CAMEL_CASE = regex.compile(r"(?:[ei]|[A-Z][a-z]+)(?:[A-Z][a-z]{2,})+|[A-Z]{2,}[a-z]*")
_SENTENCE_START = regex.compile(r"(?:^|[.!?\n])[\s\"'“‘(\[]*$")
_TITLE = regex.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|[A-Z])\.\s*$")


class EnglishRestorer:
    """Changes a word only where another reading is likelier than the word as it stands."""

    def __init__(self, lexicon: Lexicon | None = None, doubts_names: bool = False) -> None:
        self._lexicon, self._doubts_names = lexicon or Lexicon(), doubts_names
        self._readings = lru_cache(maxsize=100_000)(self._find_readings)

    @classmethod
    def load(cls, folder: Path) -> "EnglishRestorer":
        stored = read_json(folder / FILE, _NEWEST_FORMAT)
        return cls(Lexicon(stored["words"], stored["pairs"]), stored.get("doubts_names", False))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._lexicon, self._doubts_names)

    def content(self) -> dict[str, Any]:
        learnt = {"words": self._lexicon.words, "pairs": self._lexicon.pairs}
        head = {"format": 2, "doubts_names": True} if self._doubts_names else {"format": 1}
        return {**head, "language": "english", **learnt}

    def edits(self, text: str) -> list[Edit]:
        # Each step blanks what it has dealt with, so that spans keep their places.
        text = ADDRESS.sub(lambda match: "\0" * len(match[0]), text)
        tokens = list(_token_pattern().finditer(text))
        words = [token[0].lower() for token in tokens if token[0].isalpha()]
        is_english = not is_another_language(words, self._lexicon)
        edits: list[Edit] = []
        for find in _JOINERS if is_english else ():
            if found := list(find(text, self._lexicon)):
                edits += found
                blanks = (
                    edit._replace(replacement="\0" * (edit.end - edit.start)) for edit in found
                )
                (text,) = edit_texts((text,), tuple(blanks))
                tokens = list(_token_pattern().finditer(text))
        return sorted([*edits, *self._word_edits(text, tokens, is_english)])

    def _word_edits(self, text: str, tokens: list[Any], is_english: bool) -> Iterator[Edit]:
        among_foreign = not text.isascii() and any(is_foreign(token[0]) for token in tokens)
        is_headline = sum(token[0][0].isupper() for token in tokens) > max(0.8 * len(tokens), 3)
        for at, token in enumerate(tokens):
            word, kind = token[0], ""
            if word.isascii() and self._lexicon.knows(word.lower()):
                continue
            lead = text[max(0, token.start() - 12) : token.start()]
            opens_sentence = bool(_SENTENCE_START.search(lead)) and not _TITLE.search(lead)
            is_name = word[0].isupper() and not (opens_sentence or is_headline)
            if not word.isascii():
                word, kind = unmask(
                    word,
                    self._lexicon,
                    is_name=is_name or not is_english,
                    among_foreign=among_foreign,
                )
            if is_english and not lead.endswith("#"):
                neighbours = [
                    fold(tokens[other][0]).lower() if 0 <= other < len(tokens) else ""
                    for other in (at - 1, at + 1)
                ]
                word, respelt_kind = self._respell(word, neighbours, is_name)
                if self._doubts_names and not respelt_kind:
                    word, respelt_kind = self._respell_name(word, neighbours)
                kind = kind or respelt_kind
            if kind:
                yield Edit(token.start(), token.end(), word, kind)

    def _respell(self, word: str, neighbours: list[str], is_name: bool) -> tuple[str, str]:
        typed = word.lower().replace("’", "'")
        readings = self._readings(typed)
        if not readings:
            return word, ""
        before, after = neighbours

        def likelihood(reading: Reading) -> float:
            first, _, last = reading.word.partition(" ")
            own = self._lexicon.frequency(first)
            if last:
                own += self._lexicon.frequency(last) - 9 + self._lexicon.attraction(first, last)
            context = self._lexicon.attraction(before, first)
            context += self._lexicon.attraction(last or first, after)
            return own - reading.cost + _CONTEXT_WEIGHT * context

        # Context chooses among readings, but never argues a name into a word.
        as_written = frequency_as_written(typed)
        likelier = [
            reading
            for reading in readings
            if min(map(self._lexicon.frequency, reading.word.split())) - reading.cost
            > as_written + _benefit_of_doubt(word, reading, is_name)
        ]
        if not likelier:
            return word, ""
        best = max(likelier, key=likelihood)
        return in_case_of(word, best.word), best.kind

    def _respell_name(self, word: str, neighbours: list[str]) -> tuple[str, str]:
        """A capital does not shield an unlisted string that is close to one of the task's words."""
        if word.islower() or word.lower() in attested():
            return word, ""
        meant, kind = self._respell(word.lower(), neighbours, is_name=False)
        if not kind or meant not in self._lexicon.words:
            return word, ""
        is_capital_meant = word.isupper() or word[0].lower() == meant[0]
        return in_case_of(word, meant) if is_capital_meant else meant, kind

    def _find_readings(self, typed: str) -> list[Reading]:
        stem = _CLITIC.sub("", typed)
        clitic = typed[len(stem) :]
        if not _RESPELLABLE.fullmatch(stem) or self._lexicon.knows(typed):
            return []
        if clitic and (self._lexicon.knows(stem) or stem in attested()):
            return []
        find = typo_readings if stem.replace("'", "").isalpha() else leet_readings
        return [found._replace(word=found.word + clitic) for found in find(stem, self._lexicon)]


def _benefit_of_doubt(word: str, reading: Reading, is_name: bool) -> float:
    """Capitals mark names, acronyms and products, which no word list holds in full."""
    if reading.kind == "leetspeak":
        return 0
    is_attested = word.lower() in attested()
    if is_name or word.isupper() or _CAMEL_CASE.fullmatch(word):
        return math.inf if is_attested or len(word) < 5 or reading.cost > ONE_TYPO else 3.7
    if reading.cost <= SLIP:
        return 0
    if word[0].isupper():
        return math.inf if is_attested else 1 + 2 * (reading.cost > ONE_TYPO)
    return 0.4 if is_attested else 0


@cache
def _token_pattern() -> Any:
    signs = "".join(sign for sign in letter_behind() if not sign.isalpha())
    scripts = r"\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Cherokee}\p{Coptic}\p{Lu}\p{Ll}"
    letter = rf"[{scripts}{signs}0-9_\p{{M}}{INVISIBLE}]"
    sign = "[@$|+€]"
    opening = rf"(?:(?:{sign}|(?<!\S)!)[@$|+€!]{{0,2}})?"
    inner = rf"(?:[@$!|+*€¢'’]{{1,4}}{letter}++)*+"
    return regex.compile(rf"{opening}{letter}++{inner}(?:[@$|+€!]{{0,3}}{sign})?")
