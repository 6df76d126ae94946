"""What a restorer knows beyond its languages. It is stored as it stands."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Annotated

import regex
from pydantic import BaseModel, ConfigDict, PositiveInt, StringConstraints

from inure.languages.decoding.costs import Rewrites

_WORD = regex.compile(r"(?<![\w@'])[\p{Latin}\p{Cyrillic}]{1,30}(?:'[a-z]{1,2}\b)?(?!\w)")
_MOST_WORDS, _MOST_PAIRS = 200_000, 300_000

_Word = Annotated[str, StringConstraints(min_length=1, max_length=80)]


class Learnt(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    words: dict[_Word, PositiveInt] = {}
    """Counts in the task's texts."""
    pairs: dict[str, PositiveInt] = {}
    """Counts of neighbouring words, joined by a space."""
    rewrites: Rewrites = {}
    respellings: dict[_Word, _Word] = {}
    """From a disguise that someone has confirmed to the word that it hid."""
    doubts_names: bool = False
    """Whether a capital fails to shield an unlisted string that is close to a task's word."""


def count_words(texts: Iterable[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Of words and of neighbouring words."""
    words: Counter[str] = Counter()
    pairs: Counter[str] = Counter()
    for text in texts:
        found = _WORD.findall(text.casefold().replace("’", "'"))
        words.update(found)
        pairs.update(map(" ".join, pairwise(found)))
    return dict(words.most_common(_MOST_WORDS)), dict(pairs.most_common(_MOST_PAIRS))
