"""CVGI's first step: which characters may be disguises, and what for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import Field

from inure.languages.chinese.cells import find_cells
from inure.languages.chinese.evidence import Answers, Evidence
from inure.languages.chinese.graph import Graph
from inure.languages.chinese.script import has_chinese
from inure.models.cvgi.postfix import Path
from inure.models.helpers.characters import CharacterModel
from inure.settings import Settings


class SuspectSettings(Settings):
    suspects: float = Field(0.2, ge=0, le=1)
    candidates: int = Field(3, ge=1)
    min_odds: float = Field(0.001, ge=0, le=1)


@dataclass(frozen=True)
class SuspectFinder:
    graph: Graph
    model: CharacterModel
    settings: SuspectSettings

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
        read = sorted((at for at in seen if evidence.pieces[at]), key=lambda at: seen[at][0])
        unlikely = set(read[: math.ceil(settings.suspects * len(evidence.cells))])
        least = math.log(settings.min_odds) if settings.min_odds else -math.inf
        for at, (cell, own) in enumerate(zip(evidence.cells, evidence.own, strict=True)):
            odds = {own: 1.0} if own != cell.text else {}
            if at in unlikely or evidence.pieces[at] is None:
                scores = seen[at].tolist()
                # What the language model cannot read has no score: any reading is better.
                written = scores[0] if evidence.pieces[at] else max(scores[1:]) - 1
                rivals = zip(evidence.options[at][1:], scores[1:], strict=True)
                odds |= {meant: score - written for meant, score in rivals}
            for meant in sorted(odds, key=odds.__getitem__, reverse=True)[: settings.candidates]:
                if odds[meant] >= least:
                    yield (
                        Path(cell.start, cell.end, meant, cell.candidates[meant].type),
                        odds[meant],
                    )
