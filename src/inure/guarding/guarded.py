"""A victim behind a guard. The guard only adds to the model's own verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from inure.guarding.record import GuardRecord
from inure.guarding.rule import Assessment, Rule, Second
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
        return np.array(
            [judged.outputs for judged in self._judged(encodings, low_precision, False)]
        )

    def judged(self, inputs: Sequence[Texts]) -> list[Judgement]:
        return self._judged(inputs, False, True)

    def _judged(
        self, inputs: Sequence[Texts], low_precision: bool, explains: bool
    ) -> list[Judgement]:
        judged, asked = [], list[tuple[int, Second]]()
        for texts, bare in zip(inputs, self.outputs(inputs, low_precision), strict=True):
            assessment = self.rule.assess(texts)
            judged.append(self._by_the_floor(texts, bare, assessment, explains))
            if self.record.settings.restore and assessment.seconds:
                unraised = self.rule.floors.keys() - self.decision.raised(judged[-1].outputs)
                if leads := [self.decision.lead(bare, at) for at in unraised]:
                    seconds = self.rule.worth_asking(assessment, max(leads))
                    asked += [(len(judged) - 1, second) for second in seconds]
        if asked:
            answers = self.outputs([second.reading.texts for _, second in asked], low_precision)
            for (number, second), answer in zip(asked, answers, strict=True):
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

    def _by_a_second_reading(self, first: Judgement, second: Second, answer: Logits) -> Judgement:
        decision, judged = self.decision, first
        for at in self.rule.floors.keys() - decision.raised(first.outputs):
            written, reread = decision.lead(first.outputs, at), decision.lead(answer, at)
            if self.rule.raises(second, written, reread, at in decision.raised(answer)):
                lead = max(reread, _LEAST_LEAD * self.record.unit)
                outputs = decision.raising(judged.outputs, at, lead)
                judged = judged._replace(outputs=outputs, reading=second.reading)
        return judged

    def restored(self, texts: Texts) -> Texts | None:
        seconds = self.rule.assess(texts).seconds
        return seconds[0].reading.texts if seconds else texts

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
