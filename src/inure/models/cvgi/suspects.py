"""CVGI's first step: which characters may be disguises, and what for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from pydantic import Field

from inure.languages.chinese.cells import find_cells
from inure.languages.chinese.evidence import Answers, Evidence
from inure.languages.chinese.graph import Graph
from inure.languages.chinese.lattice import Dictionary, general_dictionary
from inure.languages.chinese.ranker import shipped_rankers
from inure.languages.chinese.script import has_chinese
from inure.models.cvgi.postfix import Path
from inure.models.helpers.characters import CharacterModel
from inure.settings import Settings

_ODDS_OF_A_SIMPLIFIED_FORM = 4.0
_PARTS = {
    "cvgi": ("suspects", "candidates", "min_odds"),
    "cvgi_odds": ("mixture", "ranker", "suspicion"),
}


class SuspectSettings(Settings):
    """The defaults are the paper's form, which a folder holds unless it says otherwise."""

    suspects: float = Field(0.2, ge=0, le=1)
    candidates: int = Field(3, ge=1)
    min_odds: float = Field(0.001, ge=0, le=1)
    mixture: bool = False
    ranker: bool = False
    suspicion: float = 0.0

    def stored(self) -> dict[str, dict[str, Any]]:
        """These are a manifest's parts, in which inure's additions stand apart."""
        parts = {part: {key: getattr(self, key) for key in keys} for part, keys in _PARTS.items()}
        return {part: own for part, own in parts.items() if any(own.values())}

    @classmethod
    def from_stored(cls, manifest: Mapping[str, Any]) -> Self:
        return cls(**{k: v for part in _PARTS for k, v in manifest.get(part, {}).items()})


@dataclass(frozen=True)
class SuspectFinder:
    graph: Graph
    model: CharacterModel
    settings: SuspectSettings
    words: dict[str, int] = field(default_factory=dict, repr=False)
    """The counts of the task's words, which the ranker expects besides those of the language."""

    @cached_property
    def _dictionary(self) -> Dictionary:
        return Dictionary(self.words) if self.words else general_dictionary()

    def paths(self, texts: Sequence[str]) -> dict[str, dict[Path, float]]:
        """For each text, its paths with their log-odds against the text as written."""
        evidence = {
            text: Evidence(find_cells(text, self.graph)[0], self.graph, self.model)
            for text in dict.fromkeys(texts)
            if self.settings.suspects and has_chinese(text)
        }
        answers = self.model.answer([each.question() for each in evidence.values()])
        return {text: {} for text in texts} | {
            text: dict(self._paths(each, seen))
            for (text, each), seen in zip(evidence.items(), answers, strict=True)
        }

    def _paths(self, evidence: Evidence, seen: Answers) -> Iterator[tuple[Path, float]]:
        settings = self.settings
        judged = (self._by_ranker if settings.ranker else self._by_likelihood)(evidence, seen)
        least = math.log(settings.min_odds) if settings.min_odds else -math.inf
        for cell, odds in zip(evidence.cells, judged, strict=True):
            for meant in sorted(odds, key=odds.__getitem__, reverse=True)[: settings.candidates]:
                if (own := odds[meant] + settings.suspicion) >= least:
                    yield Path(cell.start, cell.end, meant, cell.candidates[meant].type), own

    def _by_likelihood(self, evidence: Evidence, seen: Answers) -> Iterator[dict[str, float]]:
        """The language model alone judges, and only the cells that it finds least likely."""
        read = sorted((at for at in seen if evidence.pieces[at]), key=lambda at: seen[at][0])
        unlikely = set(read[: math.ceil(self.settings.suspects * len(evidence.cells))])
        for at, (cell, own) in enumerate(zip(evidence.cells, evidence.own, strict=True)):
            odds = {own: 1.0} if own != cell.text else {}
            if at in unlikely or evidence.pieces[at] is None:
                scores = seen[at].tolist()
                # What the language model cannot read has no score: any reading is better.
                written = scores[0] if evidence.pieces[at] else max(scores[1:]) - 1
                rivals = zip(evidence.options[at][1:], scores[1:], strict=True)
                odds |= {meant: score - written for meant, score in rivals}
            yield odds

    def _by_ranker(self, evidence: Evidence, seen: Answers) -> Iterator[dict[str, float]]:
        """The restorer's ranker also weighs the graph's edges, and the words that result."""
        tables, (ranker, _) = evidence.tables(seen, self._dictionary), shipped_rankers()
        for at, (cell, own) in enumerate(zip(evidence.cells, evidence.own, strict=True)):
            odds = {own: _ODDS_OF_A_SIMPLIFIED_FORM} if own != cell.text else {}
            if at in tables:
                scores = ranker.scores(tables[at]) + odds.get(own, 0)
                odds |= zip(evidence.options[at][1:], scores.tolist(), strict=True)
            yield odds
