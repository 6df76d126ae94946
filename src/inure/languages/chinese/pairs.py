"""What pairs of clean and disguised text say about a graph: its coverage, and new edges."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from inure.languages.chinese.graph import Graph
from inure.languages.chinese.script import is_han

Pair = tuple[str, str]
"""A clean text and its disguised copy."""

_IGNORED = regex.compile(r"[\s\p{P}\p{Default_Ignorable_Code_Point}]")
_LONGEST_GAP = 12
_LETTERS = regex.compile(r"[a-zA-Z]{1,6}")


class Coverage(NamedTuple):
    substitutions: int
    covered: int
    candidates: int


def substitutions(pairs: Iterable[Pair]) -> Iterator[tuple[str, str]]:
    """Where a pair of equal length differs at a Chinese character: (written, meant)."""
    for clean, disguised in pairs:
        if len(clean) == len(disguised):
            for meant, written in zip(clean, disguised, strict=True):
                if meant != written and is_han(meant):
                    yield written, meant


def coverage(graph: Graph, pairs: Iterable[Pair]) -> Coverage:
    found = Counter(substitutions(pairs))
    covered = candidates = 0
    for (written, meant), count in found.items():
        offered = graph.candidates(written)
        covered += count * (meant in offered)
        candidates += count * len(offered)
    return Coverage(found.total(), covered, candidates)


def aligned_swaps(clean: str, disguised: str) -> Iterator[tuple[str, str]]:
    """(written, meant) between the stretches on which the sides agree, punctuation aside."""
    if len(clean) != len(disguised):
        clean, disguised = _IGNORED.sub("", clean), _IGNORED.sub("", disguised)
    elif sum(map(str.__eq__, clean, disguised)) >= Indel.similarity(clean, disguised) / 2:
        yield from substitutions([(clean, disguised)])  # Nothing has shifted.
        return
    clean_at = disguised_at = 0
    for block in Indel.opcodes(clean, disguised).as_matching_blocks():
        meant, written = clean[clean_at : block.a], disguised[disguised_at : block.b]
        if len(meant) == len(written) <= _LONGEST_GAP:
            yield from substitutions([(meant, written)])
        elif is_han(meant) and (len(written) == 2 or _LETTERS.fullmatch(written)):
            yield written, meant
        clean_at, disguised_at = block.a + block.size, block.b + block.size


def swap_weights(pairs: Iterable[Pair], least: int = 1) -> dict[str, dict[str, float]]:
    """By what is written, then what is meant, for each swap that `pairs` show `least` times.

    A weight is the share of the written string's uses that meant that character, shrunk towards 0
    for few uses.
    """
    swaps: Counter[tuple[str, str]] = Counter()
    uses: Counter[str] = Counter()
    for clean, disguised in pairs:
        swaps.update(aligned_swaps(clean, disguised))
        uses.update(disguised)
    weights: dict[str, dict[str, float]] = defaultdict(dict)
    for (written, meant), count in sorted(swaps.items()):
        if count >= least:
            weights[written][meant] = max(round(count / (max(uses[written], count) + 1), 2), 0.01)
    return dict(weights)


def with_learnt_edges(graph: Graph, pairs: Iterable[Pair]) -> tuple[Graph, int]:
    """A copy with an edge for each swap in `pairs`, and the number of different swaps."""
    learnt: dict[str, dict[str, float]] = defaultdict(dict)
    learnt |= {key: dict(old) for key, old in graph.stored.edges.get("learnt", {}).items()}
    found = swap_weights(pairs)
    for written, weights in found.items():
        for meant, weight in weights.items():
            learnt[written][meant] = max(weight, learnt[written].get(meant, 0))
    edges = graph.stored.edges | {"learnt": dict(learnt)}
    return Graph(graph.stored.model_copy(update={"edges": edges})), sum(map(len, found.values()))
