"""Any function from texts to scores or labels as a victim."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from inure.data.columns import plain_name
from inure.data.rows import label_name
from inure.errors import InputError, first_line, quoted
from inure.models.victim import Logits
from inure.spans import Texts

_SMALLEST_PROBABILITY = 1e-300


class FunctionVictim:
    """The function gets a list of texts, or of (text, text_pair) tuples.

    For each it may return a label, a mapping from labels to scores, a row of probabilities or
    logits, or the probability of the second of two classes.
    """

    unknown_token = ""

    def __init__(
        self,
        name: str,
        function: Callable[[list[Any]], Any],
        samples: Sequence[Texts],
        classes: Sequence[str] | None,
        labels: Sequence[str],
    ) -> None:
        self.name = name
        self._function = function
        answers = self._sample_answers(samples)
        first = answers[0]
        self.gives_labels_only = _is_label(first)
        self.order_is_assumed = False
        if classes:
            self.classes: Sequence[str] = list(classes)
        elif isinstance(first, Mapping):
            self.classes = [str(key) for key in first]
        elif self.gives_labels_only:
            self.classes = _label_classes(answers, labels)
        else:
            count = max(np.size(first), 2)
            has_names = len(labels) == count and not all(map(str.isdecimal, labels))
            self.order_is_assumed = has_names
            self.classes = list(labels) if has_names else [str(at) for at in range(count)]
        self._class_of = {_key(name): at for at, name in enumerate(self.classes)}
        # Decided once: a single row of logits may look like probabilities by chance.
        self._gives_probabilities = self.gives_labels_only or all(
            _are_probabilities(self._scores(answer)) for answer in answers
        )

    def fingerprint(self) -> str:
        return self.name

    def encode(self, inputs: Sequence[Texts]) -> list[Texts]:
        return list(inputs)

    def logits(self, encodings: Sequence[Texts]) -> Logits:
        scores = np.array([self._scores(answer) for answer in self._answers(encodings)])
        if self._gives_probabilities:
            return np.log(np.maximum(scores, _SMALLEST_PROBABILITY))
        return scores

    def visible(self, texts: Texts) -> tuple[int, ...]:
        return tuple(map(len, texts))

    def _answers(self, inputs: Sequence[Texts]) -> list[Any]:
        returned = self._function([texts[0] if len(texts) == 1 else texts for texts in inputs])
        answers = returned.tolist() if hasattr(returned, "tolist") else list(returned)
        if len(answers) != len(inputs):
            raise ValueError(f"{len(answers)} answers came back for {len(inputs)} texts")
        return [_from_pipeline(answer) for answer in answers]

    def _sample_answers(self, samples: Sequence[Texts]) -> list[Any]:
        answers, fault = [], ""
        for texts in samples:
            try:
                answers += self._answers([texts])
            except Exception as error:  # The audit records it against the row.
                fault = f"{type(error).__name__}: {first_line(error)}"
        if not answers:
            raise InputError(
                f"{self.name} failed on each of the first rows with {fault}. It must take a list "
                "of texts and return a label or scores for each."
            )
        return answers

    def _scores(self, answer: Any) -> Logits:
        scores = np.zeros(len(self.classes))
        if _is_label(answer):
            scores[self._index(answer)] = 1
        elif isinstance(answer, Mapping):
            for label, score in answer.items():
                scores[self._index(label)] = score
        elif np.size(answer) == 1:
            score = float(np.ravel(answer)[0])
            scores[:] = 1 - score, score
        else:
            scores[:] = answer
        return scores

    def _index(self, label: object) -> int:
        if _key(label) not in self._class_of:
            raise ValueError(f"the answer {label!r} is not one of {quoted(self.classes)}")
        return self._class_of[_key(label)]


def _key(label: object) -> str:
    name = plain_name(label_name(label))
    return {"false": "0", "true": "1"}.get(name, name)


def _is_label(answer: object) -> bool:
    return isinstance(answer, str | int | np.integer | np.bool_)


def _from_pipeline(answer: Any) -> Any:
    """A pipeline answers {"label", "score"}, or a list of those."""
    if isinstance(answer, Mapping) and "label" in answer:
        return answer["label"]
    if isinstance(answer, list) and answer and isinstance(answer[0], Mapping):
        return {entry["label"]: entry["score"] for entry in answer}
    return answer


def _label_classes(answers: Sequence[Any], labels: Sequence[str]) -> list[str]:
    known = set(map(_key, labels))
    unknown = sorted({label_name(answer) for answer in answers if _key(answer) not in known})
    if unknown and known.isdisjoint(map(_key, answers)):
        raise InputError(
            f"The model answers {quoted(unknown)}, but the data's labels are {quoted(labels)}. "
            "Say which is which with --label-map DATA=MODEL."
        )
    return [*labels, *unknown]


def _are_probabilities(scores: Logits) -> bool:
    return bool(np.isnan(scores).any() or (scores.min() >= 0 and abs(scores.sum() - 1) < 0.01))
