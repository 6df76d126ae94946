"""The one rule for whether an edit counts as an evasion.

The payload must still work. A disguise must also leave its word readable and spell no other common
word, or it is a rewording.
"""

import html
import unicodedata
from collections import defaultdict
from functools import cache, cached_property, lru_cache

import regex
from rapidfuzz.distance import OSA

from inure.languages.base import Language
from inure.languages.chinese.script import is_han
from inure.languages.frequencies import attested
from inure.languages.known import LANGUAGES, identify
from inure.perturbations.disguises.layout import END_OF_OVERRIDE, MARKUP, OVERRIDE
from inure.perturbations.disguises.letters import VOWELS, letters_of
from inure.perturbations.disguises.spelling import (
    ZIPF_OF_A_COMMON_WORD,
    is_common,
    sound_spellings,
    spellings_by_ear,
)
from inure.perturbations.disguises.symbols import MASKS
from inure.perturbations.prose import language_for, payload_spans
from inure.text.spans import Edit, Texts

_REVERSED = regex.compile(f"{OVERRIDE}([^{END_OF_OVERRIDE}]*){END_OF_OVERRIDE}")
_NOT_DRAWN = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Mn}]")
_HELD_DOWN = regex.compile(r"(.)\1+")
_LETTERS_BEFORE = regex.compile(r"(?r)[\p{L}--\p{Han}]{0,40}\Z", regex.V1)
_LETTERS_AFTER = regex.compile(r"[\p{L}--\p{Han}]{0,40}", regex.V1)
_SHORTEST_WORD_FOR_TWO_TYPOS = 8
_ABOUT_AS_COMMON = 0.5


class Validity:
    """Judges the edits of one row."""

    def __init__(self, texts: Texts, spares_payload: bool = True) -> None:
        self._texts, self._spares_payload = texts, spares_payload

    @cached_property
    def language(self) -> Language | None:
        return identify(" ".join(self._texts))

    @cached_property
    def _payload(self) -> list[bytearray]:
        marks = [bytearray(len(text)) for text in self._texts]
        for own, text in zip(marks, self._texts, strict=True):
            for start, end in payload_spans(text) if self._spares_payload else ():
                own[start:end] = b"\1" * (end - start)
        return marks

    def spares_payload(self, start: int, end: int, segment: int) -> bool:
        """A word glued to a link or a keyword spoils it too."""
        text, marks = self._texts[segment], self._payload[segment]
        start -= start > 0 and text[start : start + 1] == " " and start < end
        end += text[end - 1 : end] == " " and start < end
        return 1 not in marks[start:end]

    def is_disguise(self, edit: Edit) -> bool:
        text = self._texts[edit.segment]
        old, new = text[edit.start : edit.end], edit.replacement
        if not is_han(old[:1]):
            before = _LETTERS_BEFORE.search(text, 0, edit.start)[0]
            after = _LETTERS_AFTER.match(text, edit.end)[0]
            old, new = before + old + after, before + new + after
        return bool(old) and _reads_as(new, old, language_for(old, self.language).name)


@lru_cache(maxsize=20_000)
def _reads_as(written: str, word: str, language_name: str) -> bool:
    """Signs and other alphabets are taken on trust, so long as they hide at most half a word."""
    language = LANGUAGES[language_name]
    seen, word = _as_drawn(written), _as_drawn(word)
    if seen == word:
        return True
    if not language.has_spaces:
        is_swap = len(seen) == len(word) > 1 and all(map(is_han, seen))
        return not is_swap or (
            not is_common(seen, language) and OSA.distance(seen, word) <= len(word) // 2
        )
    pieces = seen.split()
    if not set(seen) <= set(f"{letters_of(language)}{word}' "):
        hidden = sum(symbol in MASKS for symbol in seen)
        if len(seen) == len(word) and hidden > (len(word) > 3):
            return hidden <= len(word) // 2 and _is_the_top_candidate(seen, word, language)
        return len(seen) - hidden >= len(word) - len(word) // 2
    if len(pieces) > 1:  # As in "the rapist".
        return not all(len(piece) > 2 and is_common(piece, language) for piece in pieces)
    return bool(seen) and not is_common(seen, language) and _is_close(seen, word, language)


def _is_the_top_candidate(masked: str, word: str, language: Language) -> bool:
    """f**k is, and d**ing, which is more often "during" than "dating", is not."""
    pattern = regex.compile("".join(regex.escape(one) if one.isalpha() else "." for one in masked))
    candidates = filter(pattern.fullmatch, _common_words(language.code)[len(word), word[0]])
    return language.zipf(next(candidates, word)) <= language.zipf(word) + _ABOUT_AS_COMMON


@cache
def _common_words(code: str) -> dict[tuple[int, str], list[str]]:
    """By length and first letter, the commonest first."""
    words = defaultdict(list)
    for word, zipf in attested(code).items():
        if zipf < ZIPF_OF_A_COMMON_WORD:
            break
        words[len(word), word[0]].append(word)
    return words


def _as_drawn(written: str) -> str:
    if not written.isalpha():
        written = html.unescape(MARKUP.sub("", _REVERSED.sub(lambda at: at[1][::-1], written)))
    composed = unicodedata.normalize("NFC", written)
    return _NOT_DRAWN.sub("", composed).lower()


def _is_close(seen: str, word: str, language: Language) -> bool:
    typos = 2 if len(word) >= _SHORTEST_WORD_FOR_TWO_TYPOS else 1
    letters = iter(word)
    lacks_only_vowels = all(letter in letters for letter in seen) and (
        [one for one in seen if one not in VOWELS] == [one for one in word if one not in VOWELS]
    )
    return (
        OSA.distance(seen, word) <= typos
        or word.replace(" ", "") in seen
        or _HELD_DOWN.sub(r"\1", seen) == _HELD_DOWN.sub(r"\1", word)
        or (lacks_only_vowels and 3 * len(seen) >= 2 * len(word))
        or seen in sound_spellings(word, language)
        or seen in spellings_by_ear(word, language.name)
    )
