"""Telling Chinese from other text, and simplified characters from traditional ones."""

from collections.abc import Iterable
from functools import cache, lru_cache

import regex

from inure.spans import Texts

HAN = regex.compile(r"[\p{Han}&&\p{Unified_Ideograph}]", regex.V1)
_HIRAGANA_OR_HANGUL = regex.compile(r"[\p{Hiragana}\p{Hangul}]")
_LATIN_WORD = regex.compile(r"\p{Latin}{2,}")
_SHARE_OF_ROWS_THAT_COUNTS = 0.05


def is_han(text: str) -> bool:
    """Whether `text` is one Chinese character."""
    return HAN.fullmatch(text) is not None


def has_chinese(text: str) -> bool:
    """Spam borrows a kana or two for their shapes. Japanese and Korean have many."""
    if text.isascii():
        return False
    return len(HAN.findall(text)) > 3 * len(_HIRAGANA_OR_HANGUL.findall(text))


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


@lru_cache(maxsize=50_000)
def in_simplified_set(character: str) -> bool:
    return bool(character.encode("gb2312", "ignore"))


@cache
def in_traditional_set(character: str) -> bool:
    return bool(character.encode("cp950", "ignore"))
