"""The languages that inure has, and which of them a text is in."""

from collections import Counter
from collections.abc import Iterable

import regex

from inure.errors import unknown_name
from inure.languages.base import Language
from inure.languages.chinese.language import Chinese
from inure.languages.chinese.script import HAN, has_chinese
from inure.languages.dutch.language import Dutch
from inure.languages.english.language import English
from inure.languages.french.language import French
from inure.languages.german.language import German
from inure.languages.identifying import guess
from inure.languages.italian.language import Italian
from inure.languages.polish.language import Polish
from inure.languages.portuguese.language import Portuguese
from inure.languages.russian.language import Russian
from inure.languages.spanish.language import Spanish
from inure.text.spans import Texts, Word

LANGUAGES: dict[str, Language] = {
    one.name: one
    for one in (
        *(English(), Chinese(), Spanish(), French(), German()),
        *(Italian(), Portuguese(), Dutch(), Polish(), Russian()),
    )
}
BY_CODE = {one.code: one for one in LANGUAGES.values()}

_LATIN_WORD = regex.compile(r"\p{Latin}{2,}")
_SPELT_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}]{2,}")
_SHARE_OF_ROWS_THAT_COUNTS, _MOST_ROWS = 0.05, 1000


def language_named(name: str) -> Language:
    """By its English name or its ISO 639-1 code."""
    if found := LANGUAGES.get(name.lower()) or BY_CODE.get(name.lower()):
        return found
    raise unknown_name("language", name, LANGUAGES)


def identify(text: str) -> Language | None:
    """None for a language that inure lacks. A text that gives no clue counts as English."""
    if has_chinese(text) and len(HAN.findall(text)) >= len(_SPELT_WORD.findall(text)):
        return LANGUAGES["chinese"]
    return BY_CODE.get(guess(text).code)


def identify_all(rows: Iterable[Texts]) -> list[Language]:
    """The languages of a data set, the commonest first, judged by at most 1,000 of its rows."""
    every = list(rows)
    sample = every[:: len(every) // _MOST_ROWS + 1]
    counts = Counter(identify(" ".join(texts)) for texts in sample)
    least = _SHARE_OF_ROWS_THAT_COUNTS * len(sample)
    return [language for language, count in counts.most_common() if language and count >= least]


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
