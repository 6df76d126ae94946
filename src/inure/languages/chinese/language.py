"""Chinese, behind the protocol."""

from collections.abc import Sequence
from itertools import islice

from inure.languages.base import Language
from inure.languages.chinese.words import (
    find_characters,
    find_words,
    has_negation,
    word_frequencies,
)
from inure.text.spans import Texts, Word


class Chinese(Language):
    name, code, has_spaces = "chinese", "zh", False
    stop_words: frozenset[str] = frozenset()
    empty_sentences: Sequence[str] = (
        *("真的就是真的。", "假的不是真的。", "来自我的手机。", "今天是星期二。", "一周有七天。"),
    )

    def words(self, texts: Texts) -> list[Word]:
        return find_words(texts)

    def units(self, texts: Texts) -> list[Word]:
        return find_characters(texts)

    def zipf(self, word: str) -> float:
        return word_frequencies().get(word, 0)

    def neutral_words(self, count: int) -> list[str]:
        fit = (word for word in word_frequencies() if len(word) > 1 and not has_negation(word))
        return list(islice(fit, count))
