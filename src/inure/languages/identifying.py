"""Which language a text is in, by naive Bayes over the word lists of all languages."""

import unicodedata
from functools import cache, lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

from inure.languages.frequencies import NAMES, WordTable, bands, zipf_table

_CODES = [code for code in NAMES if code not in ("ja", "zh")]
UNLISTED = "und"
"""The code of any language that has no word list."""

# In powers of ten. English is the likeliest beforehand, and every language borrows its words.
_PRIORS = np.array([3.0, *[1.0] * 8, *[0.0] * (len(_CODES) - 9)])
_RAREST, _UNKNOWN, _BORROWED = 3.3, 2.3, 1.8
_PLAINLY_ENGLISH = frozenset(
    """the and you your that this with have are not they what from it's don't i'm just would
    about like she his their there were been when who it of my but""".split()
)
_MOST_WORDS, _LEAST_WORDS_OF_AN_UNLISTED_LANGUAGE, _LEAST_SHARE_LISTED = 400, 4, 0.3
# A letter beside another lone one spells out a word, and is no word itself.
_WORD = regex.compile(r"(?<![\w@$*/.#])(?!\w \w\b|(?<=\b\w )\w\b)[\p{L}\p{M}]{1,40}(?![\w@$*/])")
_OTHER_SCRIPT = regex.compile(
    r"[[\p{L}\p{M}]--[\p{Latin}\p{Cyrillic}\p{Greek}\p{Common}\p{Inherited}\p{Han}]]+", regex.V1
)


def language_code(text: str) -> str:
    """A text that gives no clue counts as English."""
    words = text.casefold().split()
    # This spares most English texts the other languages' lists.
    if 7 * sum(map(_PLAINLY_ENGLISH.__contains__, words)) >= len(words):
        return "en"
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    words = list(dict.fromkeys(words[:: len(words) // _MOST_WORDS + 1]))
    if all(zipf_table("en").get(word) > _RAREST + 1 for word in words):
        return "en"
    evidence = np.array(list(map(_evidence, words)))
    best = int((evidence.sum(axis=0) + _PRIORS).argmax())
    if np.count_nonzero(evidence[:, best]) > _LEAST_SHARE_LISTED * len(words):
        return _CODES[best]
    is_long = len(words) >= _LEAST_WORDS_OF_AN_UNLISTED_LANGUAGE
    return UNLISTED if is_long or any(map(_OTHER_SCRIPT.fullmatch, words)) else _CODES[best]


def zipf_anywhere(word: str) -> float:
    """In whichever language but English it is commonest, or 0 for all but the common words."""
    return max((_all_lists().all(word) % 10).tolist(), default=0)


@lru_cache(maxsize=20_000)
def _evidence(word: str) -> NDArray[np.float32]:
    in_english, listed = zipf_table("en").get(word), _all_lists().all(word)
    zipfs = np.full(len(_CODES), in_english - _BORROWED, np.float32)
    languages = (listed // 10).astype(int)
    zipfs[languages], zipfs[0] = np.maximum(listed % 10, zipfs[languages]), in_english
    # Short words are in many lists by chance.
    return np.maximum(zipfs - _UNKNOWN, 0) * (0.6 if len(word) < 3 else 1)


@cache
def _all_lists() -> WordTable:
    """The tens of a value number the language, and the rest is the frequency."""
    return WordTable.of_groups(
        (10 * at + zipf, words)
        for at, code in enumerate(_CODES[1:], 1)
        for zipf, words in bands(code, "small", _RAREST)
    )
