"""The edits that need no model, by name, and random use of them."""

import math
from collections.abc import Callable, Iterable, Sequence
from random import Random

from inure.edits import disguises, typos
from inure.english.words import STOP_WORDS, Word, find_words
from inure.errors import unknown_name
from inure.spans import Edit, Edits, Texts

EDITS: dict[str, Callable[[str, Random], list[str]]] = {
    "typo": typos.typo,
    "double-typo": typos.double_typo,
    "inner-typo": typos.inner_typo,
    "real-word": typos.real_word,
    "homoglyph": disguises.homoglyph,
    "invisible": disguises.invisible,
    "leetspeak": disguises.leetspeak,
    "spacing": disguises.spacing,
}


def checked_edits(names: str | Iterable[str]) -> tuple[str, ...]:
    """Edit names, given as a list or joined by commas."""
    listed = names.split(",") if isinstance(names, str) else names
    checked = tuple(name.strip() for name in listed) or ("",)
    for name in checked:
        if name not in EDITS:
            raise unknown_name("edit", name, EDITS)
    return checked


def edits_of(word: Word, names: Sequence[str], rng: Random) -> list[Edit]:
    kind_of = {new: name for name in names for new in EDITS[name](word.text, rng)}
    kind_of.pop(word.text, None)
    return [Edit(word.start, word.end, new, name, word.half) for new, name in kind_of.items()]


def random_edits(texts: Texts, names: Sequence[str], rate: float, rng: Random) -> Edits:
    """Edit a share `rate` of the words, rounded up. Stop words come last."""
    words = find_words(texts)
    rng.shuffle(words)
    words.sort(key=lambda word: word.text.lower() in STOP_WORDS)
    return edit_in_order(words, math.ceil(rate * len(words)), names, rng)


def edit_in_order(words: Iterable[Word], count: int, names: Sequence[str], rng: Random) -> Edits:
    edits: list[Edit] = []
    for word in words:
        if len(edits) < count and (options := edits_of(word, names, rng)):
            edits.append(rng.choice(options))
    return tuple(edits)
