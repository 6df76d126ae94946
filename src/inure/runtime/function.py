"""Any function from texts to scores or labels as a victim."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from inure.errors import InputError, describe, quoted, without_exit
from inure.runtime.answer_form import (
    AnswerForm,
    Expected,
    are_probabilities,
    key_of,
    learn_form,
    reads_as_failure,
    shape_of,
    sums_to_one,
)
from inure.runtime.answers import Answer, Choice, OddAnswer, Scores, as_answers
from inure.runtime.scale import Logits, Scale
from inure.runtime.threads import ProcessLock
from inure.runtime.victim import Outage, Victim
from inure.text.spans import Texts

Function = Callable[[list[Any]], Any]
"""It gets a list of texts, or of (text, text_pair) tuples."""

SMALLEST_PROBABILITY = 1e-300


def as_arguments(inputs: Sequence[Texts]) -> list[Any]:
    return [texts[0] if len(texts) == 1 else texts for texts in inputs]


def sample_form(
    name: str, function: Function, samples: Sequence[Texts], expected: Expected
) -> AnswerForm:
    answers, fault = [], ""
    for texts in samples:
        try:
            answers += _answers(function, [texts])
        except Outage:
            raise
        except Exception as error:  # The audit records it against the row.
            fault = describe(error)
    if not answers:
        raise InputError(
            f"{name} failed on every row tried, with {fault}. It must take a list of texts and "
            "return a label or scores for each."
        )
    return learn_form(answers, expected)


def _answers(function: Function, inputs: Sequence[Texts]) -> list[Answer]:
    with without_exit():
        return as_answers(function(as_arguments(inputs)), len(inputs))


class FunctionVictim(Victim):
    def __init__(self, name: str, function: Function, form: AnswerForm) -> None:
        self.name, self.function, self.form = name, function, form
        # Grows when the function first answers with a label that the data lacks.
        self.classes = self._classes = list(form.classes)
        self.decision, self.has_flat_scores = form.decision, form.has_flat_scores
        self.gives_labels_only = form.shape in ("label", "labels")
        self.has_own_names = form.shape != "numbers"
        self._class_of = {key_of(name): at for at, name in enumerate(self._classes)}
        self._is_settled = False
        self._turn: AbstractContextManager[None] = ProcessLock()

    def fingerprint(self) -> str:
        return self.name

    def settle_classes(self) -> None:
        self._is_settled = True

    def doubts(self) -> list[str]:
        doubts = []
        if self.form.order_is_assumed:
            doubts.append(
                f"label_order_assumed: The function's scores were taken to be for "
                f"{', '.join(self.classes)}, in that order. If they are not, return a dict from "
                "label to score, or map each label to its column with --label-map."
            )
        return doubts

    def logits(self, encodings: Sequence[Texts], low_precision: bool = False) -> Logits:
        with self._turn:  # A user's function need not be safe for threads.
            answers = list(map(self._in_form, _answers(self.function, encodings)))
            for answer in answers:
                if isinstance(answer, Choice):
                    self._admit(answer.label)
            return np.array(list(map(self._outputs, answers)))

    def _in_form(self, answer: Answer) -> Answer:
        shape = self.form.shape
        if shape == "label and score" and isinstance(answer, Scores) and len(answer.names) == 1:
            return Choice(answer.names[0], answer.values[0])
        is_whole = isinstance(answer, Choice) and answer.label.lstrip("-").isdecimal()
        if shape == "numbers" and isinstance(answer, Choice) and is_whole and answer.score is None:
            return Scores((float(answer.label),))  # As min(score, 1) gives.
        if shape_of(answer) != shape:
            raise OddAnswer(f"it answered with {shape_of(answer)}, where it had given {shape}")
        return answer

    def _admit(self, label: str) -> None:
        if key_of(label) in self._class_of:
            return
        if reads_as_failure(label) or (self._is_settled and len(self._classes) > 1):
            raise OddAnswer(
                f"it answered {label[:60]!r}, which is none of {quoted(self._classes)}. If that is "
                "a label, add a row that has it"
            )
        self._class_of[key_of(label)] = len(self._classes)
        self._classes.append(label)

    def _outputs(self, answer: Answer) -> Logits:
        if isinstance(answer, frozenset):
            return self._marks(answer)
        scores = self._of_choice(answer) if isinstance(answer, Choice) else self._of_scores(answer)
        if self.decision.scale is Scale.LOG:
            scores = np.log(np.maximum(scores, SMALLEST_PROBABILITY))
        if not self.decision.follows_model:
            return scores
        chosen = answer.chosen if isinstance(answer, Scores) else None
        if chosen is None or not (self.decision.multi_label or len(chosen) == 1):
            raise OddAnswer("it did not say which label it chose")
        return np.concatenate([scores, self._marks(chosen)])

    def _of_choice(self, answer: Choice) -> Logits:
        score = 1.0 if answer.score is None else answer.score
        if not 0 < score <= 1:
            raise OddAnswer(f"the score of its label is {score:g}, which is no probability")
        # The most that a rival can have.
        scores = np.full(max(len(self._classes), 2), min(1 - score, 0.999 * score))
        scores[self._class_of[key_of(answer.label)]] = score
        return scores

    def _of_scores(self, answer: Scores) -> Logits:
        form, values, scale = self.form, answer.values, self.decision.scale
        is_whole = scale is Scale.LOG and form.width > 1
        # Labels may be left out where the others leave them no probability.
        is_sparse = is_whole and answer.names and len(values) < form.width
        if len(values) != form.width and not is_sparse:
            raise OddAnswer(f"it gave {len(values)} scores, where it had given {form.width}")
        if not any(values) and not form.may_be_all_zero:
            raise OddAnswer("all of its scores are 0, which decides nothing")
        is_probable = are_probabilities(values) and (not is_whole or sums_to_one(values))
        if not is_probable and (
            scale is Scale.LOG or (self.decision.multi_label and scale is not Scale.RAW)
        ):
            raise OddAnswer(f"{list(values)!s:.60} are no probabilities, which it had given")
        scores, count = np.zeros(len(self._classes)), len(self._classes)
        places = self._places(answer.names) if answer.names else range(count - len(values), count)
        if len(set(places)) < len(values) or min(places) < count - form.width:
            raise OddAnswer(f"it answered {quoted(answer.names)}, where it had given others")
        scores[list(places)] = values
        if form.width < count and scale is Scale.LOG:
            scores[0] = 1 - values[0]
        return scores

    def _marks(self, labels: frozenset[str]) -> Logits:
        marks = np.zeros(len(self._classes))
        marks[self._places(sorted(labels))] = 1
        return marks

    def _places(self, labels: Sequence[str]) -> list[int]:
        if unknown := [label for label in labels if key_of(label) not in self._class_of]:
            raise OddAnswer(f"it answered {quoted(unknown)}, none of {quoted(self._classes)}")
        return [self._class_of[key_of(label)] for label in labels]
