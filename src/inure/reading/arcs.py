"""The lattice of a stretch of text: the words that the search finds, and its honest pieces."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import inf
from typing import NamedTuple

import regex

from inure.languages.likeness import upright
from inure.reading.background import JOINED, RISE, Background, Place
from inure.reading.channel import Channel
from inure.reading.lexicon import OFTEN, Lexicon
from inure.reading.search import Match, search
from inure.reading.weights import Features, score_of
from inure.text.addresses import ADDRESS, HANDLE

_SHORT_WORD, _LOOK_AHEAD, _LENGTHS_OF_NAMES = 3, 7, range(6, 9)
_CODE = regex.compile(r"\w\(|\w\[\w|\w=|[a-z]{2}[A-Z][a-z]|\w\w[_./:\\]\w\w|[{}]|::|->")
_HYPHENATED = regex.compile(r"\p{L}+[-*`/]\p{L}{4,}|\p{L}+[`´]s")
_TWO_PARTS = regex.compile(r"[a-z]{2,}-[a-z]{2,}")
"""The lists hold scifi and email, and never sci-fi and e-mail, however people write them."""
_NO_EMOJI = regex.compile(r"[\p{ASCII}[^\p{Extended_Pictographic}\p{Emoji_Component}]]", regex.V1)
_MOST_UNSEEN = 2
_EDGES = '.,!?;:"()'
_CORE = regex.compile(r"[^\s.,!?;:\"()]+")
_INSIDE = Place((), inf, inf)

Way = tuple[int, int, Match, dict[str, float]]
"""A span, the word that it may be, and the features that only this kind of match has."""


class Arc(NamedTuple):
    start: int
    end: int
    score: float
    features: Features
    """Of a word, all but those of the channel's steps."""
    match: Match | None = None
    """None for the string as it is written."""


class Lattices:
    def __init__(
        self,
        lexicon: Lexicon,
        rewrites: Mapping[str, Mapping[str, float]],
        respellings: Mapping[str, str],
        slack: float,
    ) -> None:
        self.lexicon, self._respellings, self._slack = lexicon, respellings, slack
        self.channel, self.background = Channel(lexicon, rewrites), Background(lexicon)

    def arcs(self, text: str) -> list[Arc]:
        """In the order of their starts."""
        arcs = [
            Arc(start, end, score_of(features), features)
            for start, end, features in self.background.arcs(text)
        ]
        arcs.sort(key=_start)
        places = _places(text, arcs)
        found = list(search(text, places, self.channel, self._slack))
        edges = [at for at, place in enumerate(places) if place.rest < inf]
        ways = [*self._in_place(text, found, edges), *self._whole_words(text)]
        if not (text.isascii() and text.isalpha()):
            ways += self._rare_words(text)
        if not ways:
            return arcs
        of_string = {
            "in_capitals": text.isupper(),
            "in_code": bool(_CODE.search(text)),
            "in_address": bool(HANDLE.search(text) or ADDRESS.search(text)),
        }
        for start, end, match, more in ways:
            features = self._features(text, start, end, match) | more | of_string
            is_all_emoji = not _NO_EMOJI.search(text, start, end)
            if is_all_emoji or features.get("mostly_unseen", 0) > _MOST_UNSEEN:
                continue
            arcs.append(Arc(start, end, score_of(features) - match.cost, features, match))
        for start, end in {
            span for way in ways for span in _beside(way, edges) if "beside_letters" in way[3]
        }:
            name = {"in_a_name": text[edges[bisect_right(edges, start) - 1] : end].istitle()}
            ways_to_write = ({**way, **name} for way in self.background.fragment(text[start:end]))
            arcs += (Arc(start, end, score_of(way), way) for way in ways_to_write)
        return sorted(arcs, key=_start)

    def _in_place(self, text: str, found: list[Match], edges: list[int]) -> Iterator[Way]:
        """Inside a run of letters a word must meet other words, unless it is often hidden."""
        at_edges, starts, ends = set(edges), set(edges), set(edges)
        for match in found:
            starts.update([match.end] * (match.start in starts))
        for match in reversed(found):
            ends.update([match.start] * (match.end in ends))
        for match in found:
            start, end, word, cost = match
            if start in at_edges and end in at_edges:
                is_glued = JOINED.search(text[start - 1 : start] + text[end : end + 1])
                is_plain = text[start:end].casefold().replace("’", "'") == word
                if not is_plain or (is_glued and self.lexicon.watched.get(word, 0) > OFTEN):
                    yield start, end, match, {}
            elif self.lexicon.watched.get(word, 0) > OFTEN and len(word) > 2:
                first, last = edges[bisect_right(edges, start) - 1], edges[bisect_left(edges, end)]
                junk = text[first:start] + text[end:last]
                is_a_name = text[first:last].istitle() and last - first in _LENGTHS_OF_NAMES
                yield start, end, match, {"beside_letters": 1, "in_a_name": is_a_name}
                if len(junk) > 1 and len(set(junk.lower())) == 1:  # As in xxfreexx.
                    yield first, last, match, {"junk": 1, "junk_disguised": cost > 0}
            elif start in starts and end in ends:
                yield start, end, match, {}

    def _whole_words(self, text: str) -> Iterator[Way]:
        """Disguises that change a word all at once, and not step by step."""
        for core in _CORE.finditer(text):
            written, (start, end) = core[0].casefold(), core.span()
            ways = {
                "respelling": self._respellings.get(written),
                "upside_down": upright(core[0]),
                "backwards": written[::-1] if len(written) > 3 and written != written[::-1] else "",
                "odd_case": written if RISE.search(core[0]) else "",
            }
            for name, word in ways.items():
                if word and (word in self.lexicon.zipfs or name in ("respelling", "upside_down")):
                    yield start, end, Match(start, end, word, 0), {name: 1}

    def _rare_words(self, text: str) -> Iterator[Way]:
        """A word that is too rare for the search, where all that hides it is plain to see."""
        start, end = len(text) - len(text.lstrip(_EDGES)), len(text.rstrip(_EDGES))
        spans = {(start, end), *(core.span() for core in _CORE.finditer(text))}
        for start, end in spans:
            written = text[start:end].casefold()
            word = self.channel.skeleton(written)
            if (
                word != written
                and word.isalpha()
                and not _TWO_PARTS.fullmatch(written)
                and word not in self.lexicon.zipfs
                and len(word) > _SHORT_WORD
                and (zipf := self.lexicon.zipf(word))
            ):
                signs = sum(character not in word for character in written)
                features = {"rarity": 9 - zipf, "rare_word_sign": signs}
                yield start, end, Match(start, end, word, 0), features

    def _features(self, text: str, start: int, end: int, match: Match) -> dict[str, float]:
        word, level = match.word, self.lexicon.watched.get(match.word, 0)
        features = {"word": 1, "rarity": 9 - self.lexicon.zipfs.get(word, 2.5), "watched": level}
        is_disguised = text[start:end].casefold() != word
        if is_disguised:
            features |= {"disguised": 1, "short_disguised": max(_SHORT_WORD + 2 - len(word), 0)}
            features["hyphenated"] = bool(_HYPHENATED.fullmatch(text, start, end))
            seen = len(self.channel.skeleton(text[start:end]))
            features["mostly_unseen"] = max(len(word) - 2 * seen, 0) if seen else inf
            # Some watched word is within a few dear steps of almost any short string.
            features["watched_far"] = level * match.cost / len(word)
        token = text[text.rfind(" ", 0, start) + 1 : start] + text[end:].partition(" ")[0]
        features["beside_digits"] = any(map(str.isdigit, token))
        if glued := (joins(text[start - 1 : start]) + joins(text[end : end + 1])) / 2:
            features |= {
                "glued": glued,
                "glued_short": glued * max(_SHORT_WORD + 1 - len(word), 0),
                "glued_long": glued * (len(word) > _SHORT_WORD + 1),
                "glued_compounding": glued * (self.background.compounding + 1),
                "glued_at_capital": sum(
                    bool(RISE.match(text, at - 1)) for at in (start, end) if at
                ),
                "glued_watched": glued * level,
                "glued_disguised": glued * is_disguised,
            }
        return features


def joins(character: str) -> bool:
    """Whether a word beside it is part of a longer token, as models see them."""
    return character.isalnum() or character == "_"


def _beside(way: Way, edges: list[int]) -> list[tuple[int, int]]:
    """The rest of the run of letters, before and after a word."""
    start, end, _, _ = way
    spans = (edges[bisect_right(edges, start) - 1], start), (end, edges[bisect_left(edges, end)])
    return [(first, last) for first, last in spans if first < last]


def _places(text: str, honest: list[Arc]) -> list[Place]:
    """By Viterbi over the honest arcs, backwards."""
    rest, starting = [*[inf] * len(text), 0.0], defaultdict(list)
    for start, end, score, *_ in reversed(honest):
        rest[start] = min(rest[start], rest[end] - score)
        starting[start].append((end, -score))
    places = [_INSIDE] * len(text) + [Place((), 0, 0)]
    for at, arcs in starting.items():
        later = next((cost for cost in rest[at + _LOOK_AHEAD : at + 99] if cost < rest[at]), 0)
        places[at] = Place(arcs, rest[at], rest[at] - later)
    return places


def _start(arc: Arc) -> int:
    return arc.start
