"""The variation graph: what a written string may stand for, and how a character may be written."""

import gzip
import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from inure.errors import InputError
from inure.folders import read_json, write_bytes
from inure.languages.chinese.sounds import near_syllables, syllable_of
from inure.seeds import fingerprint

FILE = "graph.json"
SHIPPED = Path(__file__).parent / "data" / FILE
FORMAT = 1

Listed = Literal["variant", "component", "shape", "split", "symbol", "learnt"]
"""The types whose edges are stored. The others follow from the characters' readings."""
TYPES = (
    *("pinyin", "near-sound", "to-pinyin"),
    *("variant", "component", "shape", "split", "symbol", "learnt"),
)
SIMPLIFIES = 1.0
"""The weight of a `variant` edge from a traditional form to its simplified one."""

_SAME_TONE, _OTHER_TONE, _NEAR_SOUND, _SPELT = 0.6, 0.4, 0.15, 0.8
_RARER_READING = 0.3
_ZIPF_FOR_LOOSE_SOUNDS = 4.0

_Character = Annotated[str, StringConstraints(min_length=1, max_length=1)]
_Written = Annotated[str, StringConstraints(min_length=1)]


class Stored(BaseModel):
    """The content of a graph file."""

    format: int = FORMAT
    sources: list[str] = []
    frequencies: dict[_Character, float]
    """On the Zipf scale, for the characters that a sound may stand for."""
    readings: dict[str, str]
    """Separated by spaces, the usual one first."""
    edges: dict[Listed, dict[_Written, dict[_Character, Annotated[float, Field(gt=0, le=1)]]]]
    """By type, then what is written, then what is meant."""
    synonyms: dict[str, str] = {}


class Edge(NamedTuple):
    written: str
    meant: str
    type: str
    weight: float


class Candidate(NamedTuple):
    """All edges between a written string and one character."""

    type: str
    """The strongest edge's."""
    weight: float
    weights: dict[str, float]


class Graph:
    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.candidates = lru_cache(maxsize=4096)(self._candidates)
        self.edges_to = lru_cache(maxsize=4096)(self._edges_to)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.stored.model_dump())

    def save(self, path: Path) -> None:
        # An entry a line keeps the shipped file's changes readable.
        text = json.dumps(self.stored.model_dump(), ensure_ascii=False, separators=(",", ":"))
        content = (text.replace('},"', '},\n"').replace('","', '",\n"') + "\n").encode()
        write_bytes(path, gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)

    def frequency(self, character: str) -> float:
        return self.stored.frequencies.get(character, 0.0)

    def readings(self, written: str) -> list[str]:
        return self.stored.readings.get(written, "").split()

    def listed(self, type: Listed, written: str) -> dict[str, float]:
        return self.stored.edges.get(type, {}).get(written, {})

    def synonyms(self, word: str) -> list[str]:
        return self.stored.synonyms.get(word, "").split()

    def simplified(self, character: str) -> str:
        variants = self.listed("variant", character).items()
        return next((meant for meant, weight in variants if weight == SIMPLIFIES), character)

    @cached_property
    def syllables(self) -> dict[str, list[str]]:
        """The common characters that have each syllable among their readings."""
        characters = defaultdict(list)
        for character in self.stored.frequencies:
            for syllable in dict.fromkeys(map(syllable_of, self.readings(character))):
                characters[syllable].append(character)
        return dict(characters)

    def edges_from(self, written: str) -> Iterator[Edge]:
        for type, edges in self.stored.edges.items():
            for meant, weight in edges.get(written, {}).items():
                yield Edge(written, meant, type, weight)
        for meant in self.syllables.get(written, ()):
            yield from self._spelt_edges(written, meant)
        for meant in self._sounding_like(written):
            yield from self._sound_edges(written, meant)

    def weight(self, written: str, meant: str) -> float:
        """As among the candidates for the character `written`, without working all of them out."""
        weights = [edges.get(written, {}).get(meant, 0.0) for edges in self.stored.edges.values()]
        if meant in self.stored.frequencies and meant in self._sounding_like(written):
            weights += [edge.weight for edge in self._sound_edges(written, meant)]
        return _any_of(weights)

    def _edges_to(self, meant: str) -> list[Edge]:
        """Of the homophones, only the common ones: those are what an input method offers."""
        edges = list(self._listed_by_meant.get(meant, ()))
        if meant in self.stored.frequencies:
            for syllable in dict.fromkeys(map(syllable_of, self.readings(meant))):
                edges += self._spelt_edges(syllable, meant)
            for written in self._sounding_like(meant):
                edges += self._sound_edges(written, meant)
        return edges

    def _candidates(self, written: str) -> dict[str, Candidate]:
        by_meant: dict[str, dict[str, float]] = defaultdict(dict)
        for edge in self.edges_from(written):
            by_meant[edge.meant][edge.type] = edge.weight
        return {
            meant: Candidate(
                max(weights, key=weights.__getitem__), _any_of(weights.values()), weights
            )
            for meant, weights in by_meant.items()
        }

    @cached_property
    def _listed_by_meant(self) -> dict[str, list[Edge]]:
        by_meant = defaultdict(list)
        for type, edges in self.stored.edges.items():
            for written, weights in edges.items():
                for meant, weight in weights.items():
                    by_meant[meant].append(Edge(written, meant, type, weight))
        return by_meant

    def _sounding_like(self, character: str) -> Iterable[str]:
        own = [syllable_of(reading) for reading in self.readings(character)]
        near = sorted(near_syllables(own[0])) if own else []
        found = (other for syllable in own + near for other in self.syllables.get(syllable, ()))
        return dict.fromkeys(other for other in found if other != character)

    def _spelt_edges(self, syllable: str, meant: str) -> Iterator[Edge]:
        if syllable == syllable_of(self.readings(meant)[0]):
            yield Edge(syllable, meant, "to-pinyin", _SPELT)
        else:
            yield Edge(syllable, meant, "to-pinyin", round(_SPELT * _RARER_READING, 3))

    def _sound_edges(self, written: str, meant: str) -> Iterator[Edge]:
        ours, theirs = self.readings(written), self.readings(meant)
        weights = [
            (_SAME_TONE if one == other else _OTHER_TONE) * _RARER_READING ** ((i > 0) + (j > 0))
            for i, one in enumerate(ours)
            for j, other in enumerate(theirs)
            if one[:-1] == other[:-1]
        ]
        if weights:
            yield Edge(written, meant, "pinyin", round(max(weights), 3))
        elif self.frequency(meant) >= _ZIPF_FOR_LOOSE_SOUNDS and (
            syllable_of(theirs[0]) in near_syllables(syllable_of(ours[0]))
        ):
            yield Edge(written, meant, "near-sound", _NEAR_SOUND)


def _any_of(weights: Iterable[float]) -> float:
    return 1 - math.prod(1 - weight for weight in weights)


def load_graph(path: str | os.PathLike[str] | None = None) -> Graph:
    """The graph in a file, or the one that ships with inure."""
    file = SHIPPED if path is None else Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no graph file {file}. `inure graph learn` writes one.")
    return _read(file.resolve(), file.stat().st_mtime_ns)


def checked_graph(path: str | os.PathLike[str] | None) -> str | None:
    """`--graph` as the value of a setting, once the file has proved to be one."""
    if path is None:
        return None
    load_graph(path)
    return os.fspath(path)


@lru_cache(maxsize=4)
def _read(path: Path, _modified: int) -> Graph:
    content: dict[str, Any] = read_json(path, FORMAT)
    try:
        return Graph(Stored.model_validate(content))
    except ValidationError as error:
        fault = error.errors()[0]
        where = " / ".join(map(str, fault["loc"]))
        raise InputError(f"{path} is not a variation graph: {where}: {fault['msg']}.") from None
