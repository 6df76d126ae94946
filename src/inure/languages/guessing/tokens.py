"""What stands between two spaces: whether it is an honest word, and how likely it is as one."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from inure.languages.alphabetic import Alphabetic
from inure.languages.frequencies import read_frequencies
from inure.languages.guessing.letters import Character, Letters, Sort
from inure.languages.guessing.vocabulary import BILLION, Vocabulary
from inure.languages.identifying import zipf_elsewhere, zipf_in

EDGES = ".,;:!?\"'()[]“”‘’„«»¿¡…"
_COMMON, _BORROWED, _PLAINLY_DISGUISED, _JOINT = 3.3, 1.0, 6.0, 1.5
_WARM, _ABROAD, _MOST_ABROAD = 0.3, 3.0, 1.5
_CLOSED = regex.compile(
    r"(?:https?://|www\.)\S{4,}|[\w.+-]{2,}@[\w-]{2,}\.[\w.]{2,}|[#$£€+]?[\d.,:/%-]+|.",
    regex.ASCII | regex.V1,
)
_RUN = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{Mc}\p{Cf}]*(?:'\p{L}+)?")
_POSSESSIVE = regex.compile(r"'(?:[smd]|ll|re|ve)$")
_QUANTITY = regex.compile(r"\d+[a-z]{0,3}")
_NUMBERED = regex.compile(r"\d*(\p{L}{3,})\d*")
_ONE_SCRIPT = {
    regex.compile(rf"[\p{{{script}}}\p{{M}}]+"): codes
    for script, codes in {
        **{"Cyrillic": "ru uk bg", "Greek": "el", "Arabic": "ar fa", "Hebrew": "he"},
        **{"Devanagari": "hi", "Bengali": "bn", "Tamil": "ta"},
    }.items()
}
# These write many words without a space, so no list can be asked about them.
_RUNNING = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{M}\p{P}\dー~]+")
_HAN = regex.compile(r"\p{Han}")
_ENCLOSED = regex.compile("[⒜-ⓩ\U0001f110-\U0001f189]")
_BRACKETS, _DRAWN = regex.compile(r"\(\)|\[\]"), 3.0
_NO_WORD = regex.compile(r"[\p{Extended_Pictographic}\p{M}\p{Emoji_Modifier}\u200d\p{P}]+")


class Token(NamedTuple):
    word: str
    """Its plainest spelling."""
    honest: float
    """On the Zipf scale, as a string that someone wrote and meant."""
    is_solid: bool
    """Whether it is too common a word to be a disguise by itself."""
    has_unknown: bool = False
    is_foreign: bool = False


class Tokens:
    def __init__(self, language: Alphabetic, letters: Letters, vocabulary: Vocabulary) -> None:
        self._language, self._letters, self._vocabulary = language, letters, vocabulary
        self._own = frozenset(language.letters + "'")
        self.of = lru_cache(maxsize=100_000)(self._look_at)

    def _zipf(self, word: str) -> float:
        return max(self._language.zipf(word), self._vocabulary.honest.get(word, 0))

    def _look_at(self, text: str) -> Token:
        core = text.strip(EDGES)
        word = core.lower().replace("’", "'")
        if word and self._own.issuperset(word):
            token = self._of_word(word.casefold())
            is_regular = core[1:].islower() or core.isupper() or len(core) == 1
            if not is_regular or self._may_hide_a_hot_word(text, core):
                return token._replace(is_solid=False)
            return token
        if word in self._vocabulary.honest and not word.isalpha():
            return Token("", max(self._zipf(word), _COMMON), True)
        characters = self._letters.of(core or text)
        plain = "".join(
            one.plain for one in characters if one.sort is not Sort.SIGN or one.text in "@$!|"
        )
        is_hot = len(plain) > 2 and self._vocabulary.pull(plain) > _WARM
        has_unknown = any(not one.plain and one.sort in (Sort.ODD, Sort.SIGN) for one in characters)
        if not is_hot and (_CLOSED.fullmatch(core or text) or _NO_WORD.fullmatch(text)):
            is_piece = len(characters) < 3
            return Token(plain * is_piece, 5.0, True, is_piece and not text.isalnum())
        han = "".join(_HAN.findall(word))
        is_everyday = _is_everyday_writing(han)
        is_decorative = _looks_latin(word, plain) and (is_hot or not is_everyday)
        if len(han) > 3 and is_everyday and not is_decorative:
            return Token("", 2.0, not is_hot, is_foreign=True)
        if zipf := self._zipf(word) * word.isalpha():
            return Token(plain, zipf, zipf >= _COMMON and not is_hot, has_unknown)
        if zipf := zipf_elsewhere(
            word.casefold(), self._language.code
        ) * word.isalpha() or _zipf_in_its_script(word):
            return Token(plain, zipf, False, is_foreign=True)
        if _RUNNING.fullmatch(word) and not is_decorative:
            return Token(plain, 2.0, _is_everyday_writing(word), is_foreign=True)
        return self._of_runs(word, plain, characters)._replace(has_unknown=has_unknown)

    def _may_hide_a_hot_word(self, text: str, core: str) -> bool:
        vocabulary, word = self._vocabulary, core.lower()
        is_minded = (vocabulary.minds_edges and core != text) or (
            vocabulary.minds_case and core != word
        )
        if is_minded and vocabulary.pull(word) > _WARM:
            return True
        # An exclamation mark or a bracket may be a letter.
        spellings = (text.lower().strip('.,"').replace("!", one).replace("(", "c") for one in "il")
        return core != text and any(
            one != word and vocabulary.pull(one) > _WARM for one in spellings
        )

    def _of_word(self, word: str) -> Token:
        zipf = self._zipf(word)
        if (stem := _POSSESSIVE.sub("", word)) != word:
            zipf = max(zipf, self._zipf(stem) - 1)
        if zipf >= _COMMON:
            return Token(word, zipf, True)
        # A typo often spells a word of some other language. The words around it tell the two apart.
        abroad = min(zipf_elsewhere(word, self._language.code) - _ABROAD, _MOST_ABROAD)
        listed = max(zipf, abroad, zipf_in("en", word) - _BORROWED)
        return Token(word, listed if listed > 0 else _as_unlisted(len(word)), False)

    def _of_runs(self, word: str, plain: str, characters: Sequence[Character]) -> Token:
        """As words and numbers that signs or emoji join."""
        runs = list(map(self.of_run, _RUN.findall(word)))
        zipf = BILLION + sum(one.honest - BILLION - _JOINT for one in runs) + _JOINT
        is_styled = any(
            (one.sort is Sort.UNSEEN and one.text not in "\ufe0f\u200d")
            or _ENCLOSED.match(one.text)
            for one in characters
        )
        zipf -= _DRAWN * bool(self._letters.shape.search(_BRACKETS.sub("", word)))
        spellings = (plain, "".join(one.word for one in runs), *(one.word for one in runs))
        # The model may part words elsewhere than a reader does.
        is_hot = any(self._vocabulary.pull(one) > _WARM for one in spellings)
        is_plain = all(
            one.sort in (Sort.LETTER, Sort.DIGIT) or one.text in "-/.,@#'’" for one in characters
        )
        is_solid = (
            is_plain and not is_hot and all(one.is_solid and len(one.word) != 1 for one in runs)
        )
        honest = (
            zipf - _PLAINLY_DISGUISED * is_styled if runs else _as_unlisted(len(characters)) - 3
        )
        return Token(plain, honest, is_solid)

    def of_run(self, run: str) -> Token:
        """Of letters and digits alone, in lower case."""
        if len(run) == 1:
            return Token(run, 3.0, False)
        if self._own.issuperset(run):
            return self._of_word(run.casefold())
        if _QUANTITY.fullmatch(run):
            return Token("", 6.0 - 0.6 * len(run), run.isdecimal())
        if (numbered := _NUMBERED.fullmatch(run)) and self._own.issuperset(numbered[1]):
            stem = self._of_word(numbered[1].casefold())
            return Token(stem.word, stem.honest - 3, False)
        listed = self._zipf(run) * run.isalpha() or _zipf_in_its_script(run)
        is_plain = all(one.sort in (Sort.LETTER, Sort.DIGIT) for one in self._letters.of(run))
        return Token(
            "", listed or _as_unlisted(len(run)) - (1.0 if is_plain else _PLAINLY_DISGUISED), False
        )


def _is_everyday_writing(word: str) -> bool:
    """Decorative alphabets take rare Chinese characters and radicals for their shapes."""
    characters = _HAN.findall(word)
    common = sum(b"\xb0" <= one.encode("gb2312", "ignore") < b"\xd8" for one in characters)
    return 4 * common >= 3 * len(characters) or len(word) > 12


def _looks_latin(word: str, plain: str) -> bool:
    """Chinese characters alone, of which half look like letters."""
    characters = len(_HAN.findall(word))
    return characters > 2 and 2 * len(plain) >= characters == sum(map(str.isalpha, word))


def _as_unlisted(length: int) -> float:
    return min(5.0 - length, 1.0)


def _zipf_in_its_script(word: str) -> float:
    codes = next((codes for script, codes in _ONE_SCRIPT.items() if script.fullmatch(word)), "")
    return max((_frequencies(code).get(word.casefold(), 0) for code in codes.split()), default=0)


@cache
def _frequencies(code: str) -> dict[str, float]:
    return read_frequencies(code, "small")
