"""The edits that need no model, by name, and random use of them."""

import math
from collections.abc import Callable, Iterable, Sequence
from random import Random

from rapidfuzz.distance import Postfix, Prefix

from inure.errors import unknown_name
from inure.languages.chinese import edits as chinese
from inure.languages.chinese import words as chinese_words
from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.script import is_han
from inure.languages.english import disguises, synonyms, typos
from inure.languages.english import words as english_words
from inure.languages.known import identify
from inure.perturbations.disguises.catalogue import DISGUISES, disguises_of
from inure.perturbations.prose import prose_words
from inure.text.spans import Edit, Edits, Texts, Word, overlaps

ENGLISH_EDITS: dict[str, Callable[[str, Random], list[str]]] = {
    "typo": typos.typo,
    "double-typo": typos.double_typo,
    "inner-typo": typos.inner_typo,
    "keyboard": typos.keyboard,
    "real-word": typos.real_word,
    "homoglyph": disguises.homoglyph,
    "invisible": disguises.invisible,
    "leetspeak": disguises.leetspeak,
    "spacing": disguises.spacing,
    "repeat": disguises.repeat,
    "fancy": disguises.fancy,
    "emoji": disguises.emoji,
    "synonym": synonyms.synonym,
}
CHINESE_EDITS: dict[str, Callable[[str, Random, Graph], list[str]]] = {
    "graph": chinese.graph_swaps,
    "argot": chinese.argot,
}
EDITS: dict[str, Callable[..., list[str]]] = {**ENGLISH_EDITS, **CHINESE_EDITS, **DISGUISES}


def checked_edits(names: str | Iterable[str]) -> tuple[str, ...]:
    """Edit names, given as a list or joined by commas."""
    listed = names.split(",") if isinstance(names, str) else names
    checked = tuple(name.strip() for name in listed) or ("",)
    for name in checked:
        if name not in EDITS:
            raise unknown_name("edit", name, EDITS)
    return checked


def edits_of(
    word: Word, names: Sequence[str], rng: Random, graph: Graph | None = None
) -> list[Edit]:
    """What those of the edits that are for the word's language make of it."""
    if is_han(word.text[0]):
        graph = graph or load_graph()
        chosen = (name for name in names if name in CHINESE_EDITS)
        kind_of = {new: name for name in chosen for new in EDITS[name](word.text, rng, graph)}
        return [narrowed(word, new, name) for new, name in kind_of.items() if new != word.text]
    chosen = (name for name in names if name in ENGLISH_EDITS)
    kind_of = {new: name for name in chosen for new in EDITS[name](word.text, rng)}
    kind_of.pop(word.text, None)
    return [Edit(word.start, word.end, new, name, word.segment) for new, name in kind_of.items()]


def narrowed(word: Word, new: str, kind: str) -> Edit:
    """The edit of only those characters of a word that change."""
    room = min(len(word.text), len(new)) - 1
    head = min(Prefix.similarity(word.text, new), room)
    tail = min(Postfix.similarity(word.text, new), room - head)
    return Edit(word.start + head, word.end - tail, new[head : len(new) - tail], kind, word.segment)


def random_edits(
    texts: Texts, names: Sequence[str], rate: float, rng: Random, graph: Graph | None = None
) -> Edits:
    """Edit a share `rate` of the words, rounded up. Stop words come last."""
    kinds = [name for name in names if name in DISGUISES]
    language = identify(" ".join(texts)) if kinds else None
    words = english_words.find_words(texts) if ENGLISH_EDITS.keys() & names else []
    words += chinese_words.find_words(texts) if CHINESE_EDITS.keys() & names else []
    words = list(dict.fromkeys(words + prose_words(texts))) if kinds else words
    stop_words = language.stop_words if language else english_words.STOP_WORDS
    rng.shuffle(words)
    words.sort(key=lambda word: word.text.lower() in stop_words)
    count = math.ceil(rate * len(words))
    edits: list[Edit] = []
    for word in words:
        if len(edits) == count:
            break
        options = edits_of(word, names, rng, graph)
        for kind in kinds:
            options += disguises_of(word, kind, texts, language, rng, graph)
        if "run-together" in kinds:  # Two words may want the one space between them.
            options = [new for new in options if not any(overlaps(new, old) for old in edits)]
        if options:
            edits.append(rng.choice(options))
    return tuple(edits)
