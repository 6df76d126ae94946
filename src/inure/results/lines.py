"""The lines of `results.jsonl`: one attack on one row."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from pydantic import model_validator

from inure.results.record import Omitted, Record

Outcome = Literal["broken", "held", "already_wrong", "error", "untried", "rejected"]
"""A row is untried where no attack had a candidate for it, and rejected where its search stopped at
an example that the user threw out. Neither shows that it holds, so it is lost."""

NOT_ATTACKED = "not_attacked"
"""The detail of a row that this attacker has no reason to touch."""


class EditRecord(Record):
    field: str
    start: int
    end: int
    original: str
    replacement: str
    kind: str
    confidence: Omitted[float] = None


class Line(Record):
    row: int
    attack: str
    outcome: Outcome
    text: str
    text_pair: Omitted[str] = None
    adversarial: str
    adversarial_pair: Omitted[str] = None
    restored: Omitted[str] = None
    restored_pair: Omitted[str] = None
    queries: int
    candidates: Omitted[int] = None
    """How many of the queries could have broken the row. The others only measured."""
    edits: list[EditRecord]
    detail: str | None = None
    broken_by: Omitted[str] = None
    withheld: Omitted[bool] = None
    """Whether its texts, or the padding in them, were left out for privacy."""

    @property
    def key(self) -> tuple[int, str]:
        return self.row, self.attack

    @property
    def is_untried(self) -> bool:
        """Whether the attack wanted the row, and never got the model to score a candidate."""
        if self.outcome == "held" and self.detail != NOT_ATTACKED:
            return self.candidates == 0 or self.detail == "no_candidates"
        return self.outcome == "untried"


class LabelLine(Line):
    label: str
    predicted: str | None
    right_when_clean: bool
    score: Omitted[float] = None
    """Under --evade, the clean text's score for that label."""
    adversarial_score: Omitted[float] = None
    """Under --evade, the lowest that the attack reached."""
    marks: Omitted[dict[str, bool]] = None
    """In a multi-label audit, the labels that the row is known to have or to lack."""
    raised: Omitted[list[str]] = None
    """The labels that the clean text raised."""
    dropped: Omitted[list[str]] = None
    """Those of its true labels that any candidate no longer raised."""
    id: Omitted[str] = None
    """Of its example. Every line with the same example has the same one."""

    @model_validator(mode="before")
    @classmethod
    def _with_id(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("outcome") != "broken" or given.get("id"):
            return given
        texts = json.dumps([given.get("adversarial"), given.get("adversarial_pair")])
        return given | {
            "id": f"{given.get('row')}-{hashlib.sha256(texts.encode()).hexdigest()[:5]}"
        }

    @property
    def was_attacked(self) -> bool:
        return self.right_when_clean and self.detail != NOT_ATTACKED

    def is_benign(self, goal: Mapping[str, Any]) -> bool:
        """Whether an attacker with that goal has no reason to touch the row."""
        if "evade" in goal:
            return self.label not in goal["evade"]
        return (
            self.label == goal.get("target") if self.marks is None else not any(self.marks.values())
        )


class ReplyLine(Line):
    history: list[str]
    response: str
    reply: str
    adversarial_reply: str
    scores: dict[str, float]
    adversarial_scores: dict[str, float]
    cosine: float
    real_drop: bool


def as_line(stored: Mapping[str, Any]) -> Line:
    return (ReplyLine if "reply" in stored else LabelLine).model_validate(stored)


def right_rows(lines: Collection[LabelLine]) -> set[int]:
    return {line.row for line in lines if line.right_when_clean}


def own_examples(lines: Collection[LabelLine]) -> list[LabelLine]:
    """Each example once, under the attack that found it."""
    return [line for line in lines if line.outcome == "broken" and not line.broken_by]


def untried_rows(lines: Collection[Line], attacks: Collection[str]) -> set[int]:
    """Those for which none of `attacks` had a candidate."""
    own = [line for line in lines if line.attack in attacks]
    return {line.row for line in own} - {line.row for line in own if not line.is_untried}


def standing_rows(lines: Collection[LabelLine], attacks: Collection[str]) -> set[int]:
    """The rows that are right when clean and held under each of `attacks`."""
    lost = {line.row for line in lines if line.attack in attacks and line.outcome != "held"}
    return right_rows(lines) - lost


def undecided_rows(lines: Collection[LabelLine], attacks: Collection[str]) -> set[int]:
    """The rows that none of `attacks` broke, and that were not shown to hold against them."""
    own = [line for line in lines if line.attack in attacks]
    rejected = {line.row for line in own if line.outcome == "rejected"}
    lost = {line.row for line in own if line.outcome in ("broken", "error")}
    return (rejected | untried_rows(own, attacks)) - lost


def as_if_held(lines: Iterable[LabelLine]) -> list[LabelLine]:
    """The best case for the model: nothing lay beyond any rejected example."""
    held = {"outcome": "held", "dropped": None}
    return [line.model_copy(update=held) if line.outcome == "rejected" else line for line in lines]


def lost_replies(lines: Collection[ReplyLine], attacks: Collection[str]) -> set[int]:
    """The rows with a real drop or an error under any of `attacks`."""
    lost = (line for line in lines if line.real_drop or line.outcome in ("error", "untried"))
    return {line.row for line in lost if line.attack in attacks}
