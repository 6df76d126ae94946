"""A stretch of text as a row of cells: a character with its marks, and what it may stand for."""

import html
import unicodedata
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import regex

from inure.languages.decoding.costs import Rewrites
from inure.languages.decoding.lexicon import Lexicon
from inure.languages.english.lookalikes import ACCENTED, INVISIBLE
from inure.languages.likeness import letters_for

NEVER = 99.0
_TRAILING = rf"[\p{{M}}\p{{Emoji_Modifier}}{INVISIBLE}]*+"
_CELL = regex.compile(
    rf"\s++|</?[a-zA-Z]{{1,6}} ?/?>|\[/?(?:[bisu]|spoiler)\]|&#?\w{{2,6}};"
    r"|\p{Regional_Indicator}{2}"
    # All but the first two of a long run are one cell, unless it may mask a letter each.
    rf"|(?<=(?P<run>[^*#])(?P=run))(?P=run)++{_TRAILING}|[{INVISIBLE}]*+.{_TRAILING}|.++",
    regex.DOTALL,
)
_INVISIBLE = regex.compile(INVISIBLE)
_ACCENTED = regex.compile(f"[{ACCENTED}ơưəɛɔƙɗɓǎǐǒǔḥḍṭṣẓṇṃṛṅ]", regex.IGNORECASE)
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]|.\uFE0F?\u20E3")
# These touch Latin words in honest text, having no spaces or writing particles onto names.
_OF_A_JOINING_SCRIPT = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Arabic}\p{Hebrew}\p{Devanagari}ーʻʼˈˌːªº]"
)
_IS_RAISED = regex.compile(r"[¹²³⁰⁴-⁹₀-₉]")
_SEPARATORS = '._-*|~/+\\,:;^="·•–—'
_ACCENT = 0.3


class Sort(Enum):
    LETTER = auto()
    """Of the language's alphabet."""
    ACCENTED = auto()
    """Of another Latin alphabet."""
    STYLED = auto()
    """A plain letter in bold, in a circle, under marks or beside an invisible character."""
    FOREIGN = auto()
    DIGIT = auto()
    EMOJI = auto()
    SYMBOL = auto()
    SPACE = auto()


IN_WORDS = frozenset((Sort.LETTER, Sort.ACCENTED, Sort.STYLED, Sort.FOREIGN, Sort.DIGIT))
LETTERS = IN_WORDS - {Sort.DIGIT}


class Cell(NamedTuple):
    text: str
    sort: Sort
    key: str
    """The character in lower case, without what is invisible."""
    options: tuple[tuple[str, float], ...]
    """The letters that it may stand for with their costs, the cheapest first."""
    as_any: float
    """The cost of its standing for some other letter."""
    as_none: float
    """The cost of its standing for nothing, inside a word."""

    @property
    def plain(self) -> str:
        return self.options[0][0] if self.options else ""

    def may_be(self, letter: str, most: float = NEVER) -> bool:
        return any(letter == one and cost <= most for one, cost in self.options)


class Alphabet:
    """Reads characters for one language."""

    def __init__(self, lexicon: Lexicon, rewrites: Rewrites) -> None:
        self._lexicon, self._rewrites = lexicon, rewrites
        self._cell = lru_cache(maxsize=20_000)(self._read)

    def cells(self, text: str) -> list[Cell]:
        if text.isascii() and text.isalnum() and len(text) < 20:
            return list(map(self._cell, text))
        return [self._cell(found[0]) for found in _CELL.finditer(text)]

    def _read(self, text: str) -> Cell:
        if text.isspace():
            return Cell(text, Sort.SPACE, " ", (), NEVER, 0.6 if len(text) == 1 else 1.5)
        shown = _INVISIBLE.sub("", html.unescape(text) if text[0] == "&" else text)
        if not shown.strip() or (len(shown) > 2 and shown[0] in "<&[" and shown[-1] in ">;]"):
            return Cell(text, Sort.SYMBOL, shown[:1], (), NEVER, 0.3)
        # Normalising sorts the marks, which takes quadratic time.
        base = unicodedata.normalize("NFC", shown[:3])[0]
        key = base.lower()[0]
        sort = self._sort(text, base, key)
        listed = {} if _IS_RAISED.match(base) else self._options(base, key)
        options = tuple(sorted(listed.items(), key=lambda option: option[1]))
        as_any, as_none = _open_costs(sort, key, bool(options))
        if sort is Sort.EMOJI and len(set(text) - {"\ufe0f"}) > 1:  # A flag, a keycap or a family.
            return Cell(text, sort, key, (), NEVER, 3.0)
        return Cell(text, sort, key, options, as_any, as_none)

    def _sort(self, text: str, base: str, key: str) -> Sort:
        is_bare = text.count(text[0]) == len(text) or (
            len(text) < 4 and unicodedata.normalize("NFC", text) == base
        )
        is_styled = any(cost <= 0.2 and one.isalpha() for one, cost in letters_for(base).items())
        if _EMOJI.match(text) and not (
            is_styled and "\ufe0f" not in text and len(_INVISIBLE.sub("", text)) == 1
        ):
            return Sort.EMOJI
        if key in self._lexicon.letters:
            return Sort.LETTER if is_bare else Sort.STYLED
        if base.isdecimal():
            return Sort.DIGIT
        if _OF_A_JOINING_SCRIPT.match(base) or base in "™℠№℃℉" or _IS_RAISED.match(base):
            return Sort.SYMBOL
        has_a_tone = not base.isascii() and text[1:] in ("\u0300", "\u0301")  # As Yoruba writes.
        if (
            _ACCENTED.match(base)
            and (is_bare or has_a_tone)
            and self._lexicon.language.script == "Latin"
        ):
            return Sort.ACCENTED
        return Sort.STYLED if is_styled else Sort.FOREIGN if base.isalpha() else Sort.SYMBOL

    def _options(self, base: str, key: str) -> dict[str, float]:
        lexicon = self._lexicon
        if key in lexicon.letters:
            options = {key.casefold(): 0.0} | ({"l": 0.6} if base == "I" else {})
            # An accent of the alphabet may be a disguise too.
            options |= {
                one: 0.8 for one in letters_for(key) if one in lexicon.accented and one != key
            }
            return self._rewrites.get(key, {}) | options
        likeness = {key: 0.0} if key.isascii() and key.isalpha() else dict(letters_for(base))
        for plain, cost in list(likeness.items()):
            # A bold 3 is a 3, and so an e.
            likeness |= {one: cost + more for one, more in letters_for(plain[0]).items()}
        options = dict(self._rewrites.get(key, {}))
        for plain, cost in (*likeness.items(), (key, 0.0)):
            for letters, more in lexicon.language.letters_like(plain).items():
                options[letters] = min(cost + more, options.get(letters, NEVER))
        marked = {
            one: cost + _ACCENT
            for plain, cost in options.items()
            for one in lexicon.accented.get(plain, "")
        }
        return marked | options


def _open_costs(sort: Sort, key: str, is_listed: bool) -> tuple[float, float]:
    """Of standing for any letter, and for none. No table is complete, so the unknown is cheap."""
    if sort is Sort.LETTER or (sort is Sort.STYLED and is_listed):
        return NEVER, NEVER
    if sort is Sort.DIGIT:
        return 2.8, 2.8
    if sort is Sort.ACCENTED and is_listed:
        return 3.0, 3.0
    if sort in LETTERS:
        return 2.2 if is_listed else 0.9, 2.5
    if sort is Sort.EMOJI:
        return 1.6, 0.6
    if key in "'’`´":
        return NEVER, 2.5
    if key in _SEPARATORS:
        return 0.5 if key in "*•" else 1.8 if key in "._-~^–—" else 2.8, 0.5
    if key.isalnum() or key in "…™":
        return 2.8, 2.0
    return 1.3 if key.isascii() or is_listed else 0.9, 1.0 if key.isascii() else 1.4
