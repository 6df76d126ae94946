"""Scoring conversations for an audit. Each turn is scored alone, and the worst one decides."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from inure.attacks.scorer import Score, Scorer
from inure.data.dialogues import TURN_BREAK
from inure.data.rows import Row
from inure.errors import InputError
from inure.runtime.scale import Logits
from inure.text.spans import Texts


class ConversationScorer(Scorer):
    def __init__(self, scorer: Scorer, evade: int | None) -> None:
        if evade is None and not scorer.victim.decision.multi_label:
            raise InputError(
                "The rows are conversations, each of which is flagged if one of its turns is. "
                "Name the label that flags with --evade."
            )
        super().__init__(scorer.victim, scorer)
        self._evade = evade

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        return _by_input(super().encode, list(map(_turns, inputs)))

    def scores(self, encodings: Sequence[Any]) -> list[Score]:
        return list(map(self._summed, _by_input(super().scores, encodings)))

    def exact(self, inputs: Sequence[Texts]) -> list[Score]:
        return list(map(self._worst, _by_input(super().exact, list(map(_turns, inputs)))))

    def alone(self, texts: Texts) -> list[Score]:
        return list(map(self._worst, zip(*map(super().alone, _turns(texts)), strict=True)))

    def to_attack(self, row: Row, score: Logits, classes: Sequence[int]) -> tuple[Row, Logits]:
        """Only its flagged turns need an attack, and padding then lands in them."""
        turns, decision = _turns(row.texts), self.victim.decision
        flagged = [
            turn
            for (turn,), own in zip(turns, super().scores(super().encode(turns)), strict=True)
            if isinstance(own, str) or set(decision.raised(own)) & set(classes)
        ]
        row = replace(row, texts=(TURN_BREAK.join(flagged),)) if flagged else row
        (summed,) = self.scores(self.encode([row.texts]))
        return row, score if isinstance(summed, str) else summed

    def _summed(self, scores: Sequence[Score]) -> Score:
        """The leads of flagged turns add up, or a search would see no gain from editing one."""
        if isinstance(worst := self._worst(scores), str) or len(scores) == 1:
            return worst
        decision, summed = self.victim.decision, worst.copy()
        outputs = [score for score in scores if not isinstance(score, str)]
        for at in decision.raised(worst):
            if self._evade in (None, at):
                leads = sorted(max(decision.lead(own, at), 0) for own in outputs)
                evidence = decision.evidence(summed, at) + sum(leads[:-1])
                logits = decision.logits(summed)
                logits[:] = decision.scale.with_evidence(logits, at, evidence)
        return summed

    def _worst(self, scores: Sequence[Score]) -> Score:
        if faults := [score for score in scores if isinstance(score, str)]:
            return faults[0]
        outputs, at = [score for score in scores if not isinstance(score, str)], self._evade
        decision = self.victim.decision
        if at is None or decision.multi_label:
            return np.max(outputs, axis=0)
        return max(outputs, key=lambda own: (at in decision.raised(own), decision.lead(own, at)))


def scorer_for(rows: Sequence[Row], scorer: Scorer, evade: int | None) -> Scorer:
    return ConversationScorer(scorer, evade) if any(row.turns for row in rows) else scorer


def _turns(texts: Texts) -> list[Texts]:
    return [(turn,) for turn in texts[0].split(TURN_BREAK)]


def _by_input(function: Callable[[list[Any]], Sequence[Any]], inputs: Sequence[Any]) -> list[Any]:
    """One call for the turns of all the inputs."""
    results = iter(function([turn for turns in inputs for turn in turns]))
    return [tuple(islice(results, len(turns))) for turns in inputs]
