"""The languages that inure has, and which of them a text is in."""

from collections.abc import Iterable

import regex

from inure.languages.base import Language
from inure.languages.chinese.language import Chinese
from inure.languages.chinese.script import HAN, has_chinese
from inure.languages.english.language import English
from inure.spans import Texts, Word

LANGUAGES: dict[str, Language] = {one.name: one for one in (English(), Chinese())}

_LATIN_WORD = regex.compile(r"\p{Latin}{2,}")
_SHARE_OF_ROWS_THAT_COUNTS = 0.05


def language_of(text: str) -> Language:
    return LANGUAGES["chinese" if has_chinese(text) else "english"]


def all_words(texts: Texts) -> list[Word]:
    """In whichever language."""
    return [word for language in LANGUAGES.values() for word in language.words(texts)]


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
