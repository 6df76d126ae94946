"""A victim behind a guard. The guard only adds to the model's own verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from inure.guarding.record import GuardRecord
from inure.guarding.rule import Assessment, Rule
from inure.reading.learnt import Learnt
from inure.results.summary import GuardChecks
from inure.runtime.decision import Decision
from inure.runtime.defended import Defended, Judgement
from inure.runtime.scale import Logits
from inure.runtime.stages import Reading
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.text.spans import Texts

_LEAST_LEAD, _LEAD_AT_TWICE_THE_THRESHOLD, _MOST_LEAD = 0.01, 3.0, 9.0
"""In units of the model's spread."""


class Guarded(Defended):
    """A label is raised by the model on the written text, by the floor, or on a second reading."""

    is_guarded = True

    def __init__(self, victim: Victim, record: GuardRecord, learnt: Learnt) -> None:
        super().__init__(victim, (), record.decision)
        self.record, self._learnt = record, learnt
        self.rule: Rule = record.rule(learnt)

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        return list(inputs)

    def logits(self, encodings: Sequence[Any], low_precision: bool = False) -> Logits:
        return np.array([one.outputs for one in self._judged(encodings, low_precision, False)])

    def judged(self, inputs: Sequence[Texts]) -> list[Judgement]:
        return self._judged(inputs, False, True)

    def _judged(
        self, inputs: Sequence[Texts], low_precision: bool, explains: bool
    ) -> list[Judgement]:
        judged, asked = [], {}
        for texts, bare in zip(inputs, self.outputs(inputs, low_precision), strict=True):
            assessment = self.rule.assess(texts)
            judged.append(self._by_the_floor(texts, bare, assessment, explains))
            if assessment.second and self._could_change(judged[-1].outputs, assessment):
                asked[len(judged) - 1] = assessment.second
        if asked:
            answers = self.outputs([second.texts for second in asked.values()], low_precision)
            for (number, second), answer in zip(asked.items(), answers, strict=True):
                judged[number] = self._by_a_second_reading(judged[number], second, answer)
        return judged

    def _by_the_floor(
        self, texts: Texts, bare: Logits, assessment: Assessment, explains: bool
    ) -> Judgement:
        outputs, reading, is_certified = bare, Reading(texts), False
        for at in self.rule.floors if self.record.settings.windows else ():
            share, weighed = self.rule.highest(assessment, at)
            if (excess := share - 1) >= 0:
                if explains and at not in self.decision.raised(bare):
                    reading = self.rule.explained(texts, at, weighed)
                lead = min(_LEAST_LEAD + _LEAD_AT_TWICE_THE_THRESHOLD * excess, _MOST_LEAD)
                outputs = self.decision.raising(outputs, at, lead * self.record.unit)
                is_certified |= explains and self.rule.certifies(assessment, at)
        return Judgement(outputs, reading, bare, is_certified)

    def _could_change(self, outputs: Logits, assessment: Assessment) -> bool:
        is_worth_asking = assessment.recovered >= self.record.least_recovered
        if not (is_worth_asking and self.record.settings.restore):
            return False
        return not self.rule.floors.keys() <= set(self.decision.raised(outputs))

    def _by_a_second_reading(self, first: Judgement, second: Reading, answer: Logits) -> Judgement:
        decision, outputs = self.decision, first.outputs
        gained = (self.rule.floors.keys() & decision.raised(answer)) - set(decision.raised(outputs))
        for at in gained:
            lead = max(decision.lead(answer, at), _LEAST_LEAD * self.record.unit)
            outputs = decision.raising(outputs, at, lead)
        return first._replace(outputs=outputs, reading=second) if gained else first

    def restored(self, texts: Texts) -> Texts | None:
        second = self.rule.assess(texts).second
        return second.texts if second else texts

    def visible(self, texts: Texts) -> tuple[int, ...]:
        return tuple(map(len, texts))

    def defences(self) -> dict[str, str]:
        stored = self.record.model_dump(mode="json", exclude={"model"}), self._learnt.model_dump()
        return self.victim.defences() | {"guard": fingerprint(*stored)}

    def doubts(self) -> Sequence[str]:
        return [*super().doubts(), *self.record.doubts()]

    def guard_checks(self) -> tuple[set[int], GuardChecks]:
        return set(self.record.floors), self.record.checks

    def deciding(self, decision: Decision) -> "Guarded":
        record = self.record.model_copy(update={"decision": decision})
        return Guarded(self.victim, record, self._learnt)
