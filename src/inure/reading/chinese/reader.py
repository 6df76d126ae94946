"""Reads Chinese as the likeliest words over all that each token may be.

The lattice is a hidden Markov model with two states, for clauses where disguises are rare and where
they are dense. So a run of swaps is undone, and a lone rare name is not.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import itemgetter

import regex
from rapidfuzz.distance import Prefix

from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.script import (
    has_chinese,
)
from inure.languages.chinese.sounds import syllable_of
from inure.languages.chinese.vocabulary import Vocabulary
from inure.reading.candidates import Candidate
from inure.reading.chinese.channel import WEIGHTS_FILE, Channel, shipped
from inure.reading.chinese.search import Arc, Search, arc_of
from inure.reading.chinese.steps import Swap
from inure.reading.chinese.tokens import Token, scan
from inure.reading.lattice import posteriors
from inure.text.spans import Edit

_LEAST_PROBABILITY = 0.02


class ChineseReader:
    """Safe to share between threads."""

    def __init__(
        self,
        graph: Graph,
        words: Mapping[str, int],
        swaps: Mapping[str, Mapping[str, float]],
        watched: Mapping[str, float] | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        """`words` counts a task's words, and `swaps` are learnt edges.

        `watched` has the words that an evader is likely to hide, each with the powers of ten that
        this adds to its prior. Without it they are the bundled ones.
        """
        self._graph, vocabulary = graph, Vocabulary(words, watched)
        self._channel = Channel(graph, swaps, vocabulary, weights or shipped(WEIGHTS_FILE))
        self.search = Search(vocabulary, self._channel)

    def candidates(self, text: str) -> list[Candidate]:
        """Words and fillers in order. Those with a probability above a half do not overlap."""
        offsets, arcs, swaps = self._read(text)
        found: dict[tuple[int, int, str], float] = {}
        taken: set[int] = set()
        for arc, own in sorted(arcs, key=itemgetter(1), reverse=True):
            # 加微 and 微信 make the same swap, so the likelier gets the probability of both.
            pooled, span = min(swaps[swap] for swap in arc.swaps), range(arc.start, arc.end)
            if is_sure := pooled > 0.5 and taken.isdisjoint(span):
                taken.update(span)
            if is_sure or own > _LEAST_PROBABILITY:
                key = offsets[arc.start], offsets[arc.end], arc.word
                found[key] = max(min(pooled, 1) if is_sure else min(own, 0.5), found.get(key, 0))
        return sorted(Candidate(*key, probability) for key, probability in found.items())

    def edits(self, text: str, least: float = 0.5) -> list[Edit]:
        """The single characters and fillers whose probability is above `least`."""
        offsets, _, swaps = self._read(text)
        edits = []
        for (first, last, meant), probability in sorted(swaps.items()):
            if probability > least:
                start, end = offsets[first], offsets[last]
                kind = edit_kind(text[start:end], meant, self._graph)
                edits.append(Edit(start, end, meant, kind, 0, min(probability, 1)))
        return edits

    def _read(self, text: str) -> tuple[list[int], list[tuple[Arc, float]], dict[Swap, float]]:
        """The tokens' offsets, the arcs that change something, and their swaps' probabilities."""
        tokens, offsets = scan(text if has_chinese(text) else "")
        arcs = self.search.arcs(tokens)
        of_arcs: dict[Arc, float] = defaultdict(float)
        of_swaps: dict[Swap, float] = defaultdict(float)
        if any(arc.swaps for arc in arcs):
            lattice = self.lattice(tokens, arcs)
            found = posteriors([edge[:3] for edge in lattice], 2 * len(tokens) + 1)
            for (_, _, _, arc), probability in zip(lattice, found, strict=True):
                if arc.swaps and probability > _LEAST_PROBABILITY / 100:
                    of_arcs[arc] += probability
                    for swap in arc.swaps:
                        of_swaps[swap] += probability
        return offsets, list(of_arcs.items()), of_swaps

    def lattice(
        self, tokens: Sequence[Token], arcs: Sequence[Arc]
    ) -> list[tuple[int, int, float, Arc]]:
        """Each arc in both states. Even nodes are light, and the state may change at a stop."""
        enter, leave = (self._channel.score((name, 1)) for name in ("enter", "leave"))
        last = len(tokens)
        edges = [
            (0, 1, enter.light, arc_of(0, 0, "", (), enter)),
            (2 * last, 2 * last + 1, 0.0, arc_of(last, last, "", ())),
        ]
        for arc in arcs:
            start, end = 2 * arc.start, 2 * arc.end
            edges += (start, end, arc.light, arc), (start + 1, end + 1, arc.heavy, arc)
            if tokens[arc.start].kind == "stop" and not arc.swaps and arc.end < last:
                entering, leaving = (
                    arc_of(arc.start, arc.end, "", (), *arc.scores, one) for one in (enter, leave)
                )
                edges.append((start, end + 1, entering.light, entering))
                edges.append((start + 1, end, leaving.heavy, leaving))
        return sorted(edges, key=itemgetter(0))


def edit_kind(written: str, meant: str, graph: Graph | None = None) -> str:
    """An edge type of the graph, `filler`, `initials`, `mask` or `transposed`.

    Of a whole word it names the first change.
    """
    graph, same = graph or load_graph(), Prefix.similarity(written, meant)
    written, meant = written[same:].lstrip(" "), meant[same:]
    if not written or not meant:
        return "filler"
    if written[::-1] == meant:
        return "transposed"
    first, *rest = scan(written)[0]
    plain = first.plain + "".join(token.plain for token in rest)
    syllables = map(syllable_of, graph.readings(meant[0])) if first.kind == "letter" else ()
    # An unknown letter is a dot, so the letters are a pattern.
    letters = regex.match("[a-z.]*", plain)[0]
    if any(regex.fullmatch(letters[: len(syllable)], syllable) for syllable in syllables):
        return "to-pinyin"
    for form in (first.plain, plain[:2]):
        if edge := graph.candidates(form).get(meant[0]):
            return edge.type
    if first.plain == meant[0]:
        return "variant" if len(first.text) == 1 else "filler"
    is_a_sign = first.kind not in ("han", "letter") and len(rest) >= len(meant)
    if is_a_sign or meant[0] in plain:
        return "filler"
    return {"han": "learnt", "letter": "initials", "emoji": "symbol"}.get(first.kind, "mask")
