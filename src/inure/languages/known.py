"""The languages that inure has, and which of them a text is in."""

from collections import Counter
from collections.abc import Iterable

import regex

from inure.errors import unknown_name
from inure.languages.alphabetic import Listed
from inure.languages.base import Language
from inure.languages.chinese.language import Chinese
from inure.languages.chinese.script import HAN, has_chinese
from inure.languages.english.language import English
from inure.languages.frequencies import NAMES
from inure.languages.identifying import UNLISTED, language_code
from inure.text.spans import Texts, Word

_ONLY_DATA = "spanish french german italian portuguese dutch polish russian".split()
LANGUAGES: dict[str, Language] = {
    one.name: one for one in (English(), Chinese(), *map(Listed, _ONLY_DATA))
}
BY_CODE = {one.code: one for one in LANGUAGES.values()}

_LATIN_WORD = regex.compile(r"\p{Latin}{2,}")
_SPELT_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}]{2,}")
_SHARE_OF_ROWS_THAT_COUNTS, _MOST_ROWS = 0.05, 1000


def code_named(name: str) -> str:
    """Of any language that has a word list, by its English name or its code."""
    codes = {name: code for code, name in NAMES.items()}
    if (code := codes.get(name.lower(), name.lower())) in NAMES:
        return code
    raise unknown_name("language", name, codes)


def code_of(text: str) -> str:
    """A text that gives no clue counts as English."""
    if has_chinese(text) and len(HAN.findall(text)) >= len(_SPELT_WORD.findall(text)):
        return "zh"
    return language_code(text)


def codes_of(rows: Iterable[Texts]) -> list[str]:
    """The languages of a data set, the commonest first, judged by at most 1,000 of its rows."""
    every = list(rows)
    sample = every[:: len(every) // _MOST_ROWS + 1]
    counts = Counter(code_of(" ".join(texts)) for texts in sample)
    least = _SHARE_OF_ROWS_THAT_COUNTS * len(sample)
    return [code for code, count in counts.most_common() if code != UNLISTED and count >= least]


def identify(text: str) -> Language | None:
    """None for a language whose sounds and stop words inure lacks."""
    return BY_CODE.get(code_of(text))


def identify_all(rows: Iterable[Texts]) -> list[Language]:
    return [BY_CODE[code] for code in codes_of(rows) if code in BY_CODE]


def language_of(text: str) -> Language:
    """Whatever is not Chinese counts as English."""
    return LANGUAGES["chinese" if has_chinese(text) else "english"]


def all_words(texts: Texts) -> list[Word]:
    """In Latin letters or Chinese characters."""
    one_for_each_script = (LANGUAGES[name] for name in ("english", "chinese"))
    return [word for language in one_for_each_script for word in language.words(texts)]


def languages_of(rows: Iterable[Texts]) -> frozenset[str]:
    """`chinese`, `english` or both. Whatever is not Chinese counts as English."""
    chinese = english = total = 0
    for texts in rows:
        text = " ".join(texts)
        is_chinese = has_chinese(text)
        total += 1
        chinese += is_chinese
        english += not is_chinese or 3 * len(_LATIN_WORD.findall(text)) >= len(HAN.findall(text))
    counts = {"chinese": chinese, "english": english}
    least = _SHARE_OF_ROWS_THAT_COUNTS * total
    return frozenset(language for language, count in counts.items() if count >= least)
