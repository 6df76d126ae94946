"""Chinese disguises, drawn from the variation graph."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from random import Random

from inure.languages.chinese.graph import TYPES, Edge, Graph
from inure.languages.chinese.sounds import syllable_of
from inure.languages.english.typos import swap

_GLYPH_TYPES, _SOUND_TYPES = ("component", "shape"), ("pinyin", "near-sound")
_CLOSEST_GLYPHS, _ARGOT_SOUNDS = 5, 5
# Homophones are most of what people write, and stand-in symbols are rare.
_SHARE_OF_TYPE = dict.fromkeys(TYPES, 1.0) | {"pinyin": 3, "near-sound": 0.5, "symbol": 0.5}


def draw_edge(character: str, graph: Graph, rng: Random) -> Edge | None:
    """A way to write `character`: first a type, then an edge by its weight."""
    by_type = defaultdict(list)
    for edge in graph.edges_to(character) or graph.edges_to(graph.simplified(character)):
        if edge.written != character:
            by_type[edge.type].append(edge)
    if not by_type:
        return None
    (edges,) = rng.choices(list(by_type.values()), [_SHARE_OF_TYPE[type] for type in by_type])
    # Squared, or the many weak edges would drown the few that readers recognise.
    return rng.choices(edges, [edge.weight**2 for edge in edges])[0]


def graph_swaps(word: str, rng: Random, graph: Graph, count: int = 8) -> list[str]:
    """One character written another way: a homophone, a look-alike, its pinyin and so on."""
    places = (rng.randrange(len(word)) for _ in range(count))
    edges = ((at, draw_edge(word[at], graph, rng)) for at in places)
    return [_written(word, at, edge) for at, edge in edges if edge]


def argot_by_kind(word: str, rng: Random, graph: Graph) -> dict[str, list[str]]:
    def edges(types: Collection[str]) -> list[tuple[int, Edge]]:
        return [
            (at, edge)
            for at, character in enumerate(word)
            for edge in graph.edges_to(graph.simplified(character))
            if edge.type in types and edge.written != character
        ]

    def words(chosen: Sequence[tuple[int, Edge]]) -> list[str]:
        return [_written(word, at, edge) for at, edge in chosen]

    glyphs = edges(_GLYPH_TYPES)
    rng.shuffle(glyphs)
    glyphs.sort(key=lambda found: -graph.weight(found[1].written, found[1].meant))
    sounds = [
        (at, edge)
        for at, edge in edges(_SOUND_TYPES)
        if edge.type == "near-sound"
        or _usual_sound(edge.written, graph) == _usual_sound(edge.meant, graph)
    ]
    return {
        "synonym": graph.synonyms(word),
        "shuffle": [swap(word, at) for at in range(len(word) - 1)],
        "split": words(edges(["split"])),
        "glyph": list(dict.fromkeys(words(glyphs)))[:_CLOSEST_GLYPHS],
        "pinyin": words(rng.sample(sounds, min(len(sounds), _ARGOT_SOUNDS))),
    }


def argot(word: str, rng: Random, graph: Graph) -> list[str]:
    """A synonym, shuffled characters, a character split in two, a like glyph or a like sound."""
    return [rng.choice(found) for found in argot_by_kind(word, rng, graph).values() if found]


def _usual_sound(character: str, graph: Graph) -> str:
    return syllable_of(graph.readings(character)[0])


def _written(word: str, at: int, edge: Edge) -> str:
    return word[:at] + edge.written + word[at + 1 :]
