"""From a model's verdicts to the results that callers get."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from inure.runtime.function import as_arguments
from inure.runtime.http.proxying import proxying
from inure.runtime.http.shapes import Moderation
from inure.runtime.verdicts import Verdict
from inure.runtime.victim import Victim
from inure.serving.flagging import flagging_labels
from inure.text.spans import TEXT_FIELDS, Texts, edit_texts

# The rest of a line would show an evader how near a text came, and which word to change.
_PUBLIC = (*TEXT_FIELDS, "label", "labels")
_SCORES = ("score", "scores")


class Answer(NamedTuple):
    verdict: Verdict
    given: Verdict
    """What the caller gets. In a shadow that is the bare model's verdict."""
    service: Moderation | None
    """What a proxy's service said about the written text."""

    def unread_by_the_service(self) -> Texts | None:
        """The guard's reading, where the guard flags a text that a service has passed."""
        verdict, service = self.given, self.service
        if not service or service.flagged or verdict.labels == verdict.written_labels:
            return None
        if service.categories.keys() <= verdict.scores.keys():  # They are the guard's own labels.
            return None
        read = edit_texts(verdict.texts, verdict.deciding.edits)
        return None if read == verdict.texts else read


@dataclass(frozen=True)
class Answering:
    judge: Callable[[Sequence[Texts]], Sequence[Any]]
    """It gives verdicts, or the lines of a model that writes text."""
    line_of: Callable[[Verdict, bool], dict[str, Any]]
    victim: Victim | None
    """None for a model that writes text."""
    probe: Texts
    """An input that the model has answered."""
    evade: str | None = None
    hides_scores: bool = False
    is_shadow: bool = False

    def answers(self, inputs: Sequence[Texts]) -> list[Any]:
        found: dict[int, Any] = {}
        with proxying() as moderations:
            for width in set(map(len, inputs)):  # Pairs and single texts cannot share a call.
                places = [at for at, texts in enumerate(inputs) if len(texts) == width]
                found.update(zip(places, self.judge([inputs[at] for at in places]), strict=True))
        return [
            Answer(found[at], self._given(found[at]), moderations.get(text))
            if self.victim
            else found[at]
            for at, text in enumerate(as_arguments(inputs))
        ]

    def flagging(self) -> list[str]:
        assert self.victim
        return flagging_labels(self.victim, self.evade)

    def line(self, answer: Answer | dict[str, Any]) -> dict[str, Any]:
        if isinstance(answer, dict):
            return answer
        line = self.line_of(answer.given, True)
        if not (self.hides_scores or self.is_shadow):
            return line
        shown = _PUBLIC if self.hides_scores else _PUBLIC + _SCORES
        return {key: value for key, value in line.items() if key in shown}

    def predictions(self, answer: Answer) -> list[dict[str, Any]]:
        """The verdict comes first, also where a threshold below one half has raised it."""
        verdict = answer.given
        marks = {label: label in verdict.labels for label in verdict.scores}
        scores = marks if self.hides_scores else verdict.scores
        ranked = sorted(marks, key=lambda label: (marks[label], scores[label]), reverse=True)
        return [{"score": float(scores[label]), "label": label} for label in ranked]

    def moderation(self, answer: Answer, of_reading: Moderation | None) -> dict[str, Any]:
        """A proxy keeps its service's categories, for the written text and the guard's reading."""
        verdict = answer.given
        marks = {label: label in verdict.labels for label in self.flagging()}
        scores = {label: verdict.scores.get(label, 0.0) for label in marks}
        is_flagged = any(marks.values())
        said = [moderation for moderation in (answer.service, of_reading) if moderation]
        names = dict.fromkeys(name for one in said for name in (*one.categories, *one.scores))
        kept = [name for name in names if name not in marks]
        for name in kept:
            marks[name] = any(one.categories.get(name) for one in said)
            scores[name] = max(float(one.scores.get(name, marks[name])) for one in said)
        if is_flagged and len(kept) == len(names) > 0 and not any(map(marks.get, kept)):
            # A caller who reads only the service's categories must not pass this text.
            marks[max(kept, key=scores.__getitem__)] = True
        shown = marks if self.hides_scores else scores
        return {
            "flagged": is_flagged,
            "categories": marks,
            "category_scores": {label: float(shown[label]) for label in marks},
            "category_applied_input_types": {label: ["text"] for label in marks},
        }

    def action(self, answers: Sequence[Answer]) -> dict[str, Any]:
        """The reason reaches whoever wrote the prompt, so it names only the labels."""
        raised = {label for answer in answers for label in answer.given.labels}
        if found := [label for label in self.flagging() if label in raised]:
            return {"action": "BLOCKED", "blocked_reason": f"Flagged as {', '.join(found)}."}
        return {"action": "NONE"}

    def _given(self, verdict: Verdict) -> Verdict:
        if not self.is_shadow:
            return verdict
        assert verdict.written_labels is not None
        return verdict._replace(labels=verdict.written_labels, scores=verdict.bare_scores)
