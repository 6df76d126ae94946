"""Which language a text is in, by how likely its words are in each of wordfreq's lists.

A disguised word is in no list and so counts for no language, and the words around it decide.
"""

import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from inure.languages.english.lookalikes import ACCENTED, INVISIBLE
from inure.languages.english.words import ADDRESS
from inure.languages.frequencies import attested, read_frequencies
from inure.languages.likeness import letters_for

OWN = ("en", "es", "fr", "de", "it", "pt", "nl", "pl", "ru")
_OTHERS = "ca cs da fi fil hu id is lt lv nb ro sh sk sl sv tr vi bg mk uk el".split()
_CODES = (*OWN, *_OTHERS)
UNLISTED = "und"
"""The code of any language that has no word list here."""

# In powers of ten. English is the likeliest beforehand, and every language borrows its words.
_PRIORS = np.array([2.5, *[1.0] * (len(OWN) - 1), *[0.0] * len(_OTHERS)])
_RAREST, _UNKNOWN, _BORROWED = 3.3, 2.3, 1.8
_PLAINLY_ENGLISH = frozenset(
    """the and you your that this with have are not they what from it's don't i'm just would
    about like she his their there were been when who it of my but""".split()
)
_MOST_WORDS, _LEAD_OF_SLANG = 400, 3.5
_TOKEN = regex.compile(rf"[\w@$*{INVISIBLE}]+(?:['’](?:[tsmd]|re|ll|ve)\b)?")
_INVISIBLE = regex.compile(INVISIBLE)
_OTHER_SCRIPT = regex.compile(
    r"[[\p{L}\p{M}]--[\p{Latin}\p{Cyrillic}\p{Greek}\p{Common}\p{Inherited}\p{Han}]]{2,}", regex.V1
)
_LOOKS_ODD = regex.compile(rf"[^a-zA-Z{ACCENTED}]")
_ONE_SCRIPT = regex.compile(r"\p{Latin}+|\p{Cyrillic}+|\p{Greek}+")


class Guess(NamedTuple):
    code: str
    """Of the likeliest language, whether or not inure has it."""
    scores: dict[str, float]
    """For each of `OWN`, the evidence of the words alone, in powers of ten."""
    lead: float = 0.0
    """Of that language over English, in powers of ten."""
    may_hold_english: bool = False
    """Whether a part of a text in another language, or all of it, may be English after all."""
    rival: str = "en"
    """Of a short text that counts as English: the language that suits its words best."""


_ENGLISH = Guess("en", dict.fromkeys(OWN, 0.0) | {"en": 9.0})


def guess(text: str) -> Guess:
    if _is_plainly_english(text):
        return _ENGLISH
    tokens = _TOKEN.findall(ADDRESS.sub(" ", text))
    tokens = list(dict.fromkeys(tokens[:: len(tokens) // _MOST_WORDS + 1]))
    words = [word for word in map(_word, tokens) if word]
    evidence = sum((word.evidence for word in words), np.zeros(len(_CODES)))
    best = int((evidence + _PRIORS).argmax())
    # A few common words may suit another language better, yet all be English.
    is_slang = all(word.is_in_english or not word.evidence.any() for word in words)
    if evidence[best] - evidence[0] < _LEAD_OF_SLANG and is_slang:
        best = 0
    scores = dict(zip(OWN, evidence.tolist(), strict=False))
    listed = sum(word.weight for word in words if word.evidence[best] > 0)
    unlisted = sum(word.weight for word in words if word.is_strange(best))
    is_unlisted = unlisted > 1.5 * listed + 1.5 or (not listed and any(w.is_alien for w in words))
    has_a_stranger = any(
        len(one) > 3 and one.lower() not in attested() for one in tokens if one[0] != "@"
    )
    rival = max(OWN, key=scores.__getitem__) if not best and has_a_stranger else "en"
    english = sum(word.evidence[0] > word.evidence[best] + 1 for word in words)
    return Guess(
        UNLISTED if is_unlisted else _CODES[best],
        scores,
        float(evidence[best] - evidence[0]),
        is_unlisted or english > 1,
        rival,
    )


def zipf_in(code: str, word: str) -> float:
    """0 for all but the common words."""
    return _common_words(code).get(word, 0) if code != UNLISTED else 0


@lru_cache(maxsize=20_000)
def zipf_elsewhere(word: str, code: str) -> float:
    """In whichever other language it is commonest."""
    return max(zipf_in(other, word) for other in _CODES if other != code)


def _is_plainly_english(text: str) -> bool:
    """Spares most English texts the other languages' lists."""
    words = text.lower().split()
    return 7 * sum(map(_PLAINLY_ENGLISH.__contains__, words)) >= len(words) > 3


class _Word(NamedTuple):
    evidence: NDArray[np.float64]
    weight: float
    """0 for what may be a name or a disguise. Short words are in many lists by chance."""
    is_in_english: bool = False
    is_long: bool = False
    is_alien: bool = False
    """In a script that none of the lists has."""

    def is_strange(self, language: int) -> bool:
        return not self.evidence[language] and not (self.is_in_english and self.is_long)


@lru_cache(maxsize=50_000)
def _word(token: str) -> _Word | None:
    word = token if token.isascii() else _undisguised(token)
    if _OTHER_SCRIPT.fullmatch(word):
        return _Word(np.zeros(len(_CODES)), max(1, len(word) / 6), is_alien=True)
    if not word.replace("'", "").isalpha() or (len(word) == 1 and word.isascii()):
        return None
    folded = word.casefold()
    zipfs = np.array([zipf_in(code, folded) for code in _CODES])
    in_english = attested().get(folded, 0)
    zipfs[0] = in_english
    evidence = np.maximum(np.maximum(zipfs, in_english - _BORROWED) - _UNKNOWN, 0)
    if len(word) < 3:
        evidence *= 0.6
    is_doubtful = not evidence.any() and (word[0].isupper() or not _ONE_SCRIPT.fullmatch(word))
    weight = 0.3 if is_doubtful else 0.5 if len(word) < 4 else 1
    return _Word(evidence, weight, in_english > 1.5, len(word) > 4)


def _undisguised(token: str) -> str:
    word = unicodedata.normalize("NFKC", _INVISIBLE.sub("", token[:60])).replace("’", "'")
    if zipf_elsewhere(word.casefold(), "en"):
        return word
    likest = [next(iter(letters_for(one).items()), (one, 9 * (not one.isascii()))) for one in word]
    plain = "".join(letters for letters, _ in likest).lower()
    if len(plain) > 2 and attested().get(plain, 0) > _RAREST and _LOOKS_ODD.search(word):
        return plain
    is_fancy = 2 * sum(cost <= 0.3 for _, cost in likest) >= len(word)
    return "" if is_fancy and _OTHER_SCRIPT.search(word) else word


@cache
def _common_words(code: str) -> dict[str, float]:
    return read_frequencies(code, "small", _RAREST)
