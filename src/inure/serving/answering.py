"""From a model's verdicts to the results that callers get."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from inure.runtime.answer_form import key_of
from inure.runtime.verdicts import Verdict
from inure.runtime.victim import Victim
from inure.serving.batcher import Work
from inure.serving.shapes import Refusal

_BENIGN = re.compile(r"(not?|non)_.+|nontoxic|ham|benign|safe|ok|clean|normal|none|(label_)?0")


@dataclass(frozen=True)
class Answering:
    judge: Work
    """It gives verdicts, or the lines of a model that writes text."""
    victim: Victim | None
    """None for a model that writes text."""
    evade: str | None = None
    hides_scores: bool = False

    def line(self, verdict: Verdict | dict[str, Any]) -> dict[str, Any]:
        if isinstance(verdict, dict):
            return verdict
        assert self.victim
        line = verdict.line(True, self.victim.decision.multi_label)
        if self.hides_scores:  # `why` would show an attacker which word to change.
            return {key: value for key, value in line.items() if key not in ("score", "scores")}
        return line | ({"why": verdict.why()} if self.victim.is_guarded else {})

    def moderation(self, verdict: Verdict) -> dict[str, Any]:
        marks = {label: label in verdict.labels for label in self.categories()}
        scores = marks if self.hides_scores else verdict.scores
        return {
            "flagged": any(marks.values()),
            "categories": marks,
            "category_scores": {label: float(scores.get(label, 0)) for label in marks},
            "category_applied_input_types": {label: ["text"] for label in marks},
        }

    def categories(self) -> Sequence[str]:
        """The labels that make a text flagged."""
        if not (victim := self.victim):
            raise Refusal(404, "This model writes text, and has no verdicts. Use /v1/classify.")
        classes, decision = list(victim.classes), victim.decision
        if self.evade is not None:
            return [self.evade]
        if decision.multi_label:
            return classes
        if watched := getattr(victim, "shifts", None) or decision.thresholds:
            return [classes[at] for at in watched]
        others = [label for label in classes if not _BENIGN.fullmatch(key_of(label))]
        if len(others) < len(classes) or victim.gives_labels_only:
            return others
        if len(classes) == 2:
            return classes[1:]
        raise Refusal(404, "Nothing says which label to flag. Start the server with --evade LABEL.")
