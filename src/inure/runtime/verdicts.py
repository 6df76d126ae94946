"""What a victim says about a text in production, and why."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from inure.runtime.decision import Decision
from inure.runtime.defended import Defended
from inure.runtime.scale import Logits
from inure.runtime.stages import Reading
from inure.runtime.victim import Victim
from inure.text.spans import TEXT_FIELDS, Texts, edit_records, named


class Verdict(NamedTuple):
    texts: Texts
    scores: dict[str, float]
    labels: list[str]
    """Those raised: exactly one, unless the model is multi-label."""
    deciding: Reading
    written_labels: list[str] | None
    """What the text as written would have raised, where that was asked."""
    bare_scores: dict[str, float]
    """Its scores as written. Without `written_labels` they equal `scores`."""
    is_certified: bool = False

    @property
    def label(self) -> str | None:
        """The highest of those raised. A multi-label model may raise none."""
        return max(self.labels, key=self.scores.__getitem__, default=None)

    @property
    def bare_label(self) -> str | None:
        return max(self.written_labels or (), key=self.bare_scores.__getitem__, default=None)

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
            "terms": list(reading.terms),
        }


def verdicts(victim: Victim, inputs: Sequence[Texts]) -> list[Verdict]:
    if not inputs:
        return []
    defended = victim if isinstance(victim, Defended) else Defended(victim)
    decision, found = defended.decision, []
    for texts, judged in zip(inputs, defended.judged(inputs), strict=True):
        classes, outputs, bare = defended.classes, judged.outputs, judged.bare
        scores, labels = _scores_and_labels(decision, classes, outputs)
        if bare is None or bare is outputs:
            bare_scores, written = scores, None if bare is None else labels
        else:
            bare_scores, written = _scores_and_labels(decision, classes, bare)
        found.append(
            Verdict(
                texts, scores, labels, judged.reading, written, bare_scores, judged.is_certified
            )
        )
    return found


def _scores_and_labels(
    decision: Decision, classes: Sequence[str], outputs: Logits
) -> tuple[dict[str, float], list[str]]:
    scores = dict(zip(classes, decision.scores(outputs).tolist(), strict=False))
    return scores, [classes[at] for at in decision.raised(outputs)]
