"""What a victim says about a text in production, and why."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from inure.runtime.defended import Defended
from inure.runtime.scale import Logits
from inure.runtime.stages import Reading, readings_of
from inure.runtime.victim import Victim
from inure.text.spans import TEXT_FIELDS, Texts, edit_records, named


class Verdict(NamedTuple):
    texts: Texts
    scores: dict[str, float]
    labels: list[str]
    """Those raised: exactly one, unless the model is multi-label."""
    readings: Sequence[Reading]
    deciding: Reading
    written_labels: list[str] | None
    """What the text as written would have raised, where that was asked."""

    @property
    def label(self) -> str | None:
        """The highest of those raised. A multi-label model may raise none."""
        return max(self.labels, key=self.scores.__getitem__, default=None)

    def line(self, has_all_scores: bool = False, has_labels: bool = False) -> dict[str, Any]:
        line = named(TEXT_FIELDS, self.texts) | {
            "label": self.label,
            "score": max(self.scores[one] for one in self.labels or self.scores),
        }
        line |= {"scores": self.scores} if has_all_scores or has_labels else {}
        return line | ({"labels": self.labels} if has_labels else {})

    def why(self) -> dict[str, Any]:
        """The reading that decided it, as spans of the original."""
        reading = self.deciding
        return {
            "reading": reading.kind,
            "edits": edit_records(self.texts, reading.edits),
            "window": [list(span) for span in reading.window],
        }


def verdicts(victim: Victim, inputs: Sequence[Texts]) -> list[Verdict]:
    if not inputs:
        return []
    defended = victim if isinstance(victim, Defended) else Defended(victim)
    readings = readings_of(defended.stages, inputs)
    encodings = defended.encode_readings(readings)
    scored = defended.logits_of_parts(encodings)
    return [
        _verdict(defended, *one) for one in zip(inputs, readings, encodings, scored, strict=True)
    ]


def _verdict(
    victim: Defended, texts: Texts, readings: Sequence[Reading], encoding: Any, parts: list[Logits]
) -> Verdict:
    decision, outputs, classes = victim.decision, victim.combined(encoding, parts), victim.classes
    raised, deciding = decision.raised(outputs), -1
    if len(readings) > 1 and victim.guarded_classes():
        at = max(victim.guarded_classes(), key=lambda one: decision.lead(outputs, one))
        deciding = int(np.argmax(victim.evidence(parts, [one.price for one in readings], at)))
    is_written = readings[0].texts == texts
    return Verdict(
        texts,
        dict(zip(classes, decision.scores(outputs).tolist(), strict=False)),
        [classes[at] for at in raised],
        readings,
        readings[deciding],
        [classes[at] for at in decision.raised(parts[0])] if is_written else None,
    )
