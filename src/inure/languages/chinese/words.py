"""Chinese words: where they are in a text, and how common they are."""

from functools import cache

import regex

from inure.languages.chinese.script import HAN, has_chinese
from inure.text.spans import Texts, Word

_RUN = regex.compile(f"{HAN.pattern}+", regex.V1)
_RAREST_ZIPF, _LONGEST_WORD = 1.8, 4
# Messages are full of WeChat, which wordfreq's older sources hardly know.
_NEWER_WORDS = {"微信": 5.0, "加微": 4.5, "加微信": 4.5}


def find_words(texts: Texts) -> list[Word]:
    if not any(map(has_chinese, texts)):
        return []
    import rjieba  # Its dictionary takes a moment to load, which English never needs.

    return [
        Word(word, run.start() + start, run.start() + end, segment)
        for segment, text in enumerate(texts)
        if has_chinese(text)
        for run in _RUN.finditer(text)
        for word, start, end in rjieba.tokenize(run[0])
    ]


def find_characters(texts: Texts) -> list[Word]:
    return [
        Word(match[0], match.start(), match.end(), segment)
        for segment, text in enumerate(texts)
        if has_chinese(text)
        for match in HAN.finditer(text)
    ]


def has_negation(word: str) -> bool:
    return any(character in word for character in "不没沒无無非别未莫勿")


@cache
def word_frequencies() -> dict[str, float]:
    """Simplified words on the Zipf scale: log10 of the uses in a billion words."""
    import wordfreq

    listed = {
        word: 9 - centibels / 100
        for centibels, words in enumerate(wordfreq.get_frequency_list("zh", "large"))
        if 9 - centibels / 100 >= _RAREST_ZIPF
        for word in words
        if len(word) <= _LONGEST_WORD and _RUN.fullmatch(word)
    }
    return listed | _NEWER_WORDS
