"""Any function from texts to scores or labels as a victim."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from inure.data.columns import plain_name
from inure.data.rows import label_name
from inure.errors import InputError, first_line, quoted
from inure.runtime.victim import Logits
from inure.spans import Texts

_SMALLEST_PROBABILITY = 1e-300
_FLAT_SHARE_OF_ANSWERS = 0.1


class _Choice(NamedTuple):
    """An answer that names one label, perhaps with its probability."""

    label: str
    score: float | None


_Answer = _Choice | dict[str, float] | Logits


class FunctionVictim:
    """The function gets a list of texts, or of (text, text_pair) tuples.

    What its answers mean is settled once, on `samples`: a single row of logits may look like
    probabilities by chance.
    """

    unknown_token = ""
    on_gpu = False

    def __init__(
        self,
        name: str,
        function: Callable[[list[Any]], Any],
        samples: Sequence[Texts],
        labels: Sequence[str],
        classes: Sequence[str] = (),
        gives_logits: bool = False,
    ) -> None:
        self.name = name
        self._function = function
        answers = self._sample_answers(samples)
        first = answers[0]
        self.gives_labels_only = isinstance(first, _Choice) and first.score is None
        self._gives_probabilities = not gives_logits and all(map(_is_probable, answers))
        certain = sum(map(_is_certain, answers)) if self._gives_probabilities else 0
        self.has_flat_scores = certain >= _FLAT_SHARE_OF_ANSWERS * len(answers)
        self.order_is_assumed = False
        if classes:
            self._classes = list(classes)
        elif isinstance(first, _Choice):
            _check_answers_match(answers, labels)
            self._classes = list(labels)
        elif isinstance(first, dict):
            self._classes = list(first)
        else:
            count = max(first.size, 2)
            self.order_is_assumed = len(labels) == count and not all(map(str.isdecimal, labels))
            self._classes = list(labels if self.order_is_assumed else map(str, range(count)))
        self._class_of = {_key(name): at for at, name in enumerate(self._classes)}

    @property
    def classes(self) -> Sequence[str]:
        """Grows when the function first answers with a label that the data lacks."""
        return self._classes

    def fingerprint(self) -> str:
        return self.name

    def encode(self, inputs: Sequence[Texts]) -> list[Texts]:
        return list(inputs)

    def logits(self, encodings: Sequence[Texts], low_precision: bool = False) -> Logits:
        answers = self._answers(encodings)
        for answer in answers:
            if isinstance(answer, _Choice) and _key(answer.label) not in self._class_of:
                self._class_of[_key(answer.label)] = len(self._classes)
                self._classes.append(answer.label)
        scores = np.array([self._scores(answer) for answer in answers])
        if self._gives_probabilities:
            return np.log(np.maximum(scores, _SMALLEST_PROBABILITY))
        return scores

    def visible(self, texts: Texts) -> tuple[int, ...]:
        return tuple(map(len, texts))

    def _answers(self, inputs: Sequence[Texts]) -> list[_Answer]:
        returned = self._function([texts[0] if len(texts) == 1 else texts for texts in inputs])
        answers = returned.tolist() if hasattr(returned, "tolist") else list(returned)
        if len(answers) != len(inputs):
            raise ValueError(f"{len(answers)} answers came back for {len(inputs)} texts")
        return [_as_answer(answer) for answer in answers]

    def _sample_answers(self, samples: Sequence[Texts]) -> list[_Answer]:
        answers, fault = [], ""
        for texts in samples:
            try:
                answers += self._answers([texts])
            except Exception as error:  # The audit records it against the row.
                fault = f"{type(error).__name__}: {first_line(error)}"
        if not answers:
            raise InputError(
                f"{self.name} failed on every row tried, with {fault}. It must take a list of "
                "texts and return a label or scores for each."
            )
        return answers

    def _scores(self, answer: _Answer) -> Logits:
        scores = np.zeros(max(len(self._classes), 2))
        if isinstance(answer, _Choice):
            score = 1.0 if answer.score is None else answer.score
            scores[:] = min(1 - score, 0.999 * score)  # The most that a rival can have.
            scores[self._class_of[_key(answer.label)]] = score
        elif isinstance(answer, dict):
            for label, score in answer.items():
                scores[self._class_of[_key(label)]] = score
        elif answer.size == 1:
            scores[:] = (1 - answer[0] if self._gives_probabilities else 0), answer[0]
        else:
            scores[:] = answer
        return scores


def _as_answer(answer: Any) -> _Answer:
    if isinstance(answer, str | int | np.integer | np.bool_):
        return _Choice(label_name(answer), None)
    # A pipeline answers {"label", "score"}, or a list of those.
    if isinstance(answer, Mapping) and "label" in answer:
        return _Choice(label_name(answer["label"]), answer.get("score"))
    if isinstance(answer, list) and answer and isinstance(answer[0], Mapping):
        if len(answer) == 1:
            return _as_answer(answer[0])
        answer = {entry["label"]: entry["score"] for entry in answer}
    if isinstance(answer, Mapping):
        return {str(label): float(score) for label, score in answer.items()}
    return np.ravel(np.asarray(answer, dtype=float))


def _key(label: str) -> str:
    name = plain_name(label_name(label))
    return {"false": "0", "true": "1"}.get(name, name)


def _check_answers_match(answers: Sequence[_Answer], labels: Sequence[str]) -> None:
    given = sorted({answer.label for answer in answers if isinstance(answer, _Choice)})
    if set(map(_key, labels)).isdisjoint(map(_key, given)):
        raise InputError(
            f"The model answers {quoted(given)}, but the data's labels are {quoted(labels)}. "
            "Say which is which with --label-map DATA=MODEL."
        )


def _numbers(answer: dict[str, float] | Logits) -> Logits:
    return np.array(list(answer.values())) if isinstance(answer, dict) else answer


def _is_probable(answer: _Answer) -> bool:
    if isinstance(answer, _Choice):
        return True
    scores = _numbers(answer)
    is_whole = scores.size == 1 or abs(scores.sum() - 1) < 0.01
    return bool(np.isnan(scores).any() or (scores.min() >= 0 and scores.max() <= 1 and is_whole))


def _is_certain(answer: _Answer) -> bool:
    """Whether it leaves no rival any probability."""
    if isinstance(answer, _Choice):
        return answer.score is None or answer.score >= 1
    scores = _numbers(answer)
    return bool(scores[0] in (0, 1) if scores.size == 1 else np.count_nonzero(scores) == 1)
