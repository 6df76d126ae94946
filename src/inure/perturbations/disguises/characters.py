"""Disguises of a Chinese word. At most every other character is replaced, so it stays readable."""

from collections.abc import Callable
from random import Random

from inure.languages.chinese.graph import Edge, Graph
from inure.languages.chinese.script import in_simplified_set
from inure.languages.chinese.sounds import syllable_of
from inure.languages.chinese.words import word_frequencies
from inure.perturbations.disguises.spelling import ZIPF_OF_A_COMMON_WORD

_FILLERS = (*" *.-_/~·丶|'`", "  ", "。", "♥", "🔹", "\u200b", "\n")
_ZIPF_OF_A_CHARACTER_THAT_READERS_KNOW = 4.0
_CLOSE_SHAPE, _CONTAINS_IT, _SAME_GLYPH = 0.55, 0.7, 0.9
_DRAWS = 4


def homophone(word: str, rng: Random, graph: Graph) -> list[str]:
    """Chinese: a common character of the same sound."""

    def fits(edge: Edge) -> bool:
        is_known = graph.frequency(edge.written) >= _ZIPF_OF_A_CHARACTER_THAT_READERS_KNOW
        return edge.type == "pinyin" and is_known and _sounds_alike(edge, graph)

    return _swapped(word, fits, rng, graph)


def like_shape(word: str, rng: Random, graph: Graph) -> list[str]:
    """Chinese: a variant, a like or a split character, or one that people have written for it."""

    def fits(edge: Edge) -> bool:
        is_in_use = all(map(in_simplified_set, edge.written))
        return {
            "component": is_in_use and edge.weight >= _CONTAINS_IT and _sounds_alike(edge, graph),
            "shape": is_in_use and edge.weight >= _CLOSE_SHAPE,
            "variant": edge.weight >= _SAME_GLYPH,
            "symbol": edge.weight >= _SAME_GLYPH,
            "split": True,
            "learnt": True,
        }.get(edge.type, False)

    return _swapped(word, fits, rng, graph)


def pinyin(word: str, rng: Random, graph: Graph) -> list[str]:
    """Chinese: one character in pinyin, and the whole word."""
    readings = [graph.readings(graph.simplified(character)) for character in word]
    if not all(readings):
        return []
    syllables = [syllable_of(own[0]) for own in readings]
    at = rng.randrange(len(word))
    return [word[:at] + syllables[at] + word[at + 1 :], rng.choice(("", " ")).join(syllables)]


def filler(word: str, rng: Random, graph: Graph) -> list[str]:
    """Chinese: a space or a symbol between the characters."""
    fillers = rng.sample(_FILLERS, 3)
    return [filler.join(word) if len(word) > 1 else filler + word + filler for filler in fillers]


def every_swap(word: str, graph: Graph) -> list[str]:
    found = (
        word[:at] + edge.written + word[at + 1 :]
        for at, character in enumerate(word)
        for edge in graph.edges_to(graph.simplified(character))
    )
    return [new for new in dict.fromkeys(found) if new != word]


def _sounds_alike(edge: Edge, graph: Graph) -> bool:
    written, meant = graph.readings(edge.written), graph.readings(edge.meant)
    return bool(written and meant) and syllable_of(written[0]) == syllable_of(meant[0])


def _swapped(word: str, fits: Callable[[Edge], bool], rng: Random, graph: Graph) -> list[str]:
    options = {
        at: edges
        for at, character in enumerate(word)
        if (edges := list(filter(fits, graph.edges_to(graph.simplified(character)))))
    }
    found = []
    for _ in range(_DRAWS if options else 0):
        written = list(word)
        count = rng.randint(1, min(len(options), max(len(word) // 2, 1)))
        for at in rng.sample(list(options), count):
            (edge,) = rng.choices(options[at], [edge.weight**2 for edge in options[at]])
            written[at] = edge.written
        found.append("".join(written))
    known = word_frequencies()
    return [new for new in found if len(new) == 1 or known.get(new, 0) < ZIPF_OF_A_COMMON_WORD]
