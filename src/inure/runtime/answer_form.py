"""What a function's answers mean. It is settled once, on samples, and then held to.

A single row of logits may look like probabilities by chance, and a model that fails may answer in
a way that would pass for a verdict.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from inure.data.columns import plain_name
from inure.data.rows import label_name
from inure.errors import InputError, quoted
from inure.runtime.answers import Answer, Choice, Scores
from inure.runtime.decision import Decision
from inure.runtime.scale import Scale
from inure.settings import Settings

Shape = Literal["label", "label and score", "labels", "numbers", "named numbers"]

_FLAT_SHARE_OF_ANSWERS = 0.1
_SUM_TOLERANCE = 0.011
_LONGEST_LABEL = 80
_FAILURE = re.compile(
    r"(?<!t)error|exception|failed|failure|timed?.?out|unavailable|rate.?limit|too many"
    r"|\A(?:err|nan|null|n/a|[45]\d\d|)\Z",
    re.IGNORECASE,
)


class Expected(NamedTuple):
    """What the user's data and options say about a model that does not say it itself."""

    labels: Sequence[str] = ()
    multi_label: bool = False
    is_filter: bool = False
    evade: str = ""
    are_numbered: bool = False
    """Whether the data itself gives `labels` their order, so that their numbers name them too."""


class AnswerForm(Settings):
    shape: Shape
    classes: list[str]
    decision: Decision
    width: int = 0
    """How many numbers an answer has."""
    may_be_all_zero: bool = False
    has_flat_scores: bool = False
    order_is_assumed: bool = False


@lru_cache(maxsize=1024)
def key_of(label: str) -> str:
    name = plain_name(label_name(label))
    return {"false": "0", "true": "1"}.get(name, name)


def shape_of(answer: Answer) -> Shape:
    if isinstance(answer, Choice):
        return "label" if answer.score is None else "label and score"
    if isinstance(answer, Scores):
        return "named numbers" if answer.names else "numbers"
    return "labels"


def reads_as_failure(label: str) -> bool:
    return len(label) > _LONGEST_LABEL or bool(_FAILURE.search(label))


def sums_to_one(values: Sequence[float]) -> bool:
    return abs(sum(values) - 1) < _SUM_TOLERANCE


def are_probabilities(values: Sequence[float]) -> bool:
    return min(values) >= 0 and max(values) <= 1


def learn_form(answers: Sequence[Answer], expected: Expected) -> AnswerForm:
    """From the commonest kind of answer. The others will be errors."""
    ((shape, _),) = Counter(map(shape_of, answers)).most_common(1)
    own = [answer for answer in answers if shape_of(answer) == shape]
    scored = [answer for answer in own if isinstance(answer, Scores)]
    if scored and len({one.names for one in scored if len(one.names) == 1}) < 2:
        return _form_of_scores(shape, scored, expected)
    if scored:  # {"spam": 0.9} for one text and {"ham": 0.8} for another.
        shape, own = "label and score", [Choice(one.names[0], one.values[0]) for one in scored]
    if shape == "labels":
        named = (label for answer in own if isinstance(answer, frozenset) for label in answer)
        classes = list(expected.labels if expected.multi_label else sorted(set(named)))
        decision = Decision(scale=Scale.PROBABILITY, multi_label=True)
        return AnswerForm(shape=shape, classes=classes, decision=decision, has_flat_scores=True)
    return _form_of_choices(shape, [one for one in own if isinstance(one, Choice)], expected)


def _form_of_choices(shape: Shape, choices: Sequence[Choice], expected: Expected) -> AnswerForm:
    if expected.multi_label:
        raise InputError(
            "The model gives one label a text, and --labels needs a score for each label. "
            "Return a dict from label to score; for a pipeline, pass top_k=None."
        )
    given = sorted({choice.label for choice in choices})
    if expected.are_numbered and not set(map(key_of, given)) <= set(map(key_of, expected.labels)):
        numbers = list(map(str, range(len(expected.labels))))
        if not set(map(key_of, given)).isdisjoint(numbers):
            expected = expected._replace(labels=numbers)
    if expected.labels and set(map(key_of, expected.labels)).isdisjoint(map(key_of, given)):
        raise InputError(
            f"The model answers {quoted(given)}, but the data's labels are "
            f"{quoted(expected.labels)}. Say which is which with --label-map DATA=MODEL."
        )
    certain = sum(choice.score is None or choice.score >= 1 for choice in choices)
    return AnswerForm(
        shape=shape,
        classes=list(expected.labels),
        decision=Decision(scale=Scale.LOG),
        has_flat_scores=certain >= _FLAT_SHARE_OF_ANSWERS * len(choices),
    )


def _form_of_scores(shape: Shape, answers: Sequence[Scores], expected: Expected) -> AnswerForm:
    ((width, _),) = Counter(len(answer.values) for answer in answers).most_common(1)
    fitting = [answer for answer in answers if len(answer.values) == width]
    rows, names, labels = [one.values for one in fitting], fitting[0].names, list(expected.labels)
    scale = _scale_of(rows, expected.multi_label)
    is_assumed = False
    if names:
        is_one_sided = width == 1 and not expected.multi_label
        classes = [_opposite(names[0], labels), *names] if is_one_sided else list(names)
    elif expected.multi_label and width != len(labels):
        raise InputError(
            f"The model gives {width} scores a text, and --labels names {len(labels)}. Name a "
            "column for each score, in the model's order, or return a dict from label to score."
        )
    else:
        count = width if expected.multi_label else max(width, 2)
        is_assumed = len(labels) == count and not all(map(str.isdecimal, labels))
        classes = labels if is_assumed or expected.multi_label else list(map(str, range(count)))
    # Where 0 is an ordinary score, as in counts of keywords, all of them may be 0.
    has_zeros = any(any(row) and not all(row) for row in rows)
    multi_label = expected.multi_label or (
        scale is Scale.PROBABILITY and _are_independent(fitting, classes, expected)
    )
    is_flat = (
        row[0] in (0, 1) if width == 1 else sum(map(bool, row)) == 1 and scale is Scale.LOG
        for row in rows
    )
    is_binary = multi_label and all(value in (0, 1) for row in rows for value in row)
    follows = fitting[0].chosen is not None
    return AnswerForm(
        shape=shape,
        classes=classes,
        decision=Decision(scale=scale, multi_label=multi_label, follows_model=follows),
        width=width,
        may_be_all_zero=width == 1 or multi_label or (has_zeros and scale is not Scale.LOG),
        has_flat_scores=is_binary
        or (scale is Scale.LOG and sum(is_flat) >= _FLAT_SHARE_OF_ANSWERS * len(rows)),
        order_is_assumed=is_assumed and not expected.are_numbered,
    )


def _scale_of(rows: Sequence[Sequence[float]], multi_label: bool) -> Scale:
    if not all(map(are_probabilities, rows)):
        return Scale.RAW
    if multi_label:
        return Scale.PROBABILITY
    nonzero = [row for row in rows if any(row)]
    # [0, 0] among real probabilities is a failure. Among [0, 1] and [1, 0] it may be a count.
    are_counts = len(nonzero) < len(rows) and all(max(row) == 1 for row in nonzero)
    is_whole = len(rows[0]) == 1 or (all(map(sums_to_one, nonzero)) and not are_counts)
    return Scale.LOG if is_whole else Scale.PROBABILITY


def _are_independent(answers: Sequence[Scores], classes: list[str], expected: Expected) -> bool:
    """Whether scores that do not add up to 1 each answer a question of their own."""
    if answers[0].chosen is not None:
        return any(len(answer.chosen or ()) != 1 for answer in answers)
    has_two = any(sum(value > 0.5 for value in answer.values) > 1 for answer in answers)
    labels, own = set(map(key_of, expected.labels)), set(map(key_of, classes))
    if labels == own or (len(labels) == len(own) and labels.isdisjoint(own)):
        return has_two and expected.is_filter  # The data gives each text just one of them.
    has_none = not labels and any(max(answer.values) < 0.5 for answer in answers)
    return has_two or has_none or len(own) > 2 or not labels <= own


def _opposite(label: str, labels: Sequence[str]) -> str:
    others = [other for other in labels if key_of(other) != key_of(label)]
    return others[0] if len(others) == 1 and len(labels) == 2 else f"not_{label}"
