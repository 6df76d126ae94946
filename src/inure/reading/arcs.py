"""The lattice of a stretch of text: the words that the search finds, and its honest pieces."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import inf
from typing import NamedTuple

import regex

from inure.languages.likeness import upright
from inure.reading.background import RISE, Background
from inure.reading.channel import Channel
from inure.reading.lexicon import OFTEN, Lexicon
from inure.reading.search import Match, Place, search
from inure.reading.weights import Features, score_of
from inure.text.addresses import ADDRESS

_SHORT_WORD, _LOOK_AHEAD, _LONGEST_JUNK = 3, 5, 8
CODE = regex.compile(r"\w\(|\w\[\w|\w=|[a-z]{2}[A-Z][a-z]|\w\w[_./:\\]+\w\w|[{}]|::|->")
_HANDLE = regex.compile(r"(?<!\w)[@#]\w")
_HYPHENATED = regex.compile(r"\p{L}+[-*`/]\p{L}{4,}|\p{L}+[`´]s")
_MOST_UNSEEN = 2
_EDGES = '.,!?;:"()'
_CORE = regex.compile(r"[^\s.,!?;:\"()]+")
_INSIDE = Place((), inf, inf)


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
    ) -> None:
        self.lexicon, self._respellings = lexicon, respellings
        self.channel, self._background = Channel(lexicon, rewrites), Background(lexicon)

    def arcs(self, text: str) -> list[Arc]:
        """In the order of their starts."""
        arcs = [
            Arc(start, end, score_of(features), features)
            for start, end, features in self._background.arcs(text)
        ]
        arcs.sort(key=_start)
        places = _places(text, arcs)
        found = list(search(text, places, self.channel))
        ways = [*self._in_place(text, found, places), *self._whole_words(text)]
        if not (text.isascii() and text.isalpha()):
            ways += self._rare_words(text)
        if not ways:
            return arcs
        of_string = {
            "in_capitals": text.isupper(),
            "in_code": bool(CODE.search(text)),
            "in_address": bool(_HANDLE.search(text) or ADDRESS.search(text)),
        }
        for start, end, match, more in ways:
            features = self._features(text, start, end, match) | more | of_string
            if features.get("mostly_unseen", 0) > _MOST_UNSEEN:
                continue
            arcs.append(Arc(start, end, score_of(features) - match.cost, features, match))
        return sorted(arcs, key=_start)

    def _in_place(
        self, text: str, found: list[Match], places: list[Place]
    ) -> Iterator[tuple[int, int, Match, dict[str, float]]]:
        """Inside a run of letters a word must meet other words, or junk that reaches the edge."""
        starts = {0, *(at for at, place in enumerate(places) if place.rest < inf)}
        edges, ends = sorted(starts), set(starts)
        for match in found:
            starts.add(match.end) if match.start in starts else None
        for match in reversed(found):
            ends.add(match.start) if match.end in ends else None
        for match in found:
            start, end, word, _ = match
            if places[start].rest < inf and places[end].rest < inf:
                if text[start:end].casefold().replace("’", "'") != word:
                    yield start, end, match, {}
                continue
            if start in starts and end in ends:
                yield start, end, match, {}
            if self.lexicon.watched.get(word, 0) > OFTEN and len(word) > 2:
                first = max(at for at in edges if at <= start)
                last = min(at for at in edges if at >= end)
                junk = text[first:start], text[end:last]
                if max(map(len, junk)) <= _LONGEST_JUNK:
                    kinds = len(set("".join(junk).lower()))
                    features = {"junk": 1.0, "junk_letter": kinds, "junk_disguised": match.cost > 0}
                    yield first, last, match, features | {"junk_again": len("".join(junk)) - kinds}

    def _whole_words(self, text: str) -> Iterator[tuple[int, int, Match, dict[str, float]]]:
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
                if word and (word in self.lexicon.zipfs or name == "respelling"):
                    yield start, end, Match(start, end, word, 0), {name: 1}

    def _rare_words(self, text: str) -> Iterator[tuple[int, int, Match, dict[str, float]]]:
        """A word that is too rare for the search, where all that hides it is plain to see."""
        start, end = len(text) - len(text.lstrip(_EDGES)), len(text.rstrip(_EDGES))
        spans = {(start, end), *(core.span() for core in _CORE.finditer(text))}
        for start, end in spans:
            written = text[start:end].casefold()
            word = self.channel.skeleton(written)
            if (
                word != written
                and word.isalpha()
                and word not in self.lexicon.zipfs
                and len(word) > _SHORT_WORD
                and (zipf := self.lexicon.zipf(word))
            ):
                signs = sum(one not in word for one in written)
                yield (
                    start,
                    end,
                    Match(start, end, word, 0),
                    {"rarity": 9 - zipf, "rare_word_sign": signs},
                )

    def _features(self, text: str, start: int, end: int, match: Match) -> dict[str, float]:
        word, level = match.word, self.lexicon.watched.get(match.word, 0)
        features = {"word": 1, "rarity": 9 - self.lexicon.zipfs.get(word, 4), "watched": level}
        is_disguised = text[start:end].casefold() != word
        if is_disguised:
            features |= {"disguised": 1, "short_disguised": max(_SHORT_WORD + 2 - len(word), 0)}
            features["hyphenated"] = bool(_HYPHENATED.fullmatch(text, start, end))
            seen = len(self.channel.skeleton(text[start:end]))
            features["mostly_unseen"] = max(len(word) - 2 * seen, 0)
        token = text[text.rfind(" ", 0, start) + 1 : start] + text[end:].partition(" ")[0]
        features["beside_digits"] = any(map(str.isdigit, token))
        if glued := (text[start - 1 : start].isalnum() + text[end : end + 1].isalnum()) / 2:
            features |= {
                "glued": glued,
                "glued_short": glued * max(_SHORT_WORD + 1 - len(word), 0),
                "glued_long": glued * (len(word) > _SHORT_WORD + 1),
                "glued_compounding": glued * (self._background.compounding + 1),
                "glued_watched": glued * level,
                "glued_disguised": glued * is_disguised,
            }
        return features


def _places(text: str, honest: list[Arc]) -> list[Place]:
    """By Viterbi over the honest arcs, backwards."""
    rest, starting = [*[inf] * len(text), 0.0], defaultdict(list)
    for start, end, score, *_ in reversed(honest):
        rest[start] = min(rest[start], rest[end] - score)
        starting[start].append((end, -score))
    places = [_INSIDE] * len(text) + [Place((), 0, 0)]
    for at, arcs in starting.items():
        later = next((one for one in rest[at + _LOOK_AHEAD : at + 99] if one < rest[at]), 0)
        places[at] = Place(arcs, rest[at], rest[at] - later)
    return places


def _start(arc: Arc) -> int:
    return arc.start
