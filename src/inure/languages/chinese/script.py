"""Telling Chinese from other text, and simplified characters from traditional ones."""

from functools import cache, lru_cache

import regex

HAN = regex.compile(r"[\p{Han}&&\p{Unified_Ideograph}]", regex.V1)
_HIRAGANA_OR_HANGUL = regex.compile(r"[\p{Hiragana}\p{Hangul}]")


def is_han(text: str) -> bool:
    """Whether `text` is one Chinese character."""
    return HAN.fullmatch(text) is not None


def has_chinese(text: str) -> bool:
    """Spam borrows a kana or two for their shapes. Japanese and Korean have many."""
    if text.isascii():
        return False
    return len(HAN.findall(text)) > 3 * len(_HIRAGANA_OR_HANGUL.findall(text))


@lru_cache(maxsize=50_000)
def in_simplified_set(character: str) -> bool:
    return bool(character.encode("gb2312", "ignore"))


@cache
def in_traditional_set(character: str) -> bool:
    return bool(character.encode("cp950", "ignore"))
