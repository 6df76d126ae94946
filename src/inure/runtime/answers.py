"""What a function said about one text, in one of four forms. Anything else is refused."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from inure.data.rows import label_name


class OddAnswer(ValueError):
    """It becomes an error of its row, which never counts as held."""


class Choice(NamedTuple):
    """One label, perhaps with its probability."""

    label: str
    score: float | None


class Scores(NamedTuple):
    values: tuple[float, ...]
    names: tuple[str, ...] = ()
    """Empty where only the order says which is which."""
    chosen: frozenset[str] | None = None
    """The labels that the model raised, where it says so itself."""


Answer = Choice | Scores | frozenset[str]
"""The last is the labels that a multi-label model raised."""


def as_answers(returned: Any, count: int) -> list[Answer]:
    if isinstance(returned, str | bytes | Mapping):
        raise OddAnswer(f"a {type(returned).__name__} came back, and no list of answers")
    if hasattr(returned, "itertuples"):  # A data frame with a column for each label.
        returned = returned.to_dict("records")
    answers = returned.tolist() if hasattr(returned, "tolist") else list(returned)
    if len(answers) != count:
        raise OddAnswer(f"{len(answers)} answers came back for {count} texts")
    return list(map(_as_answer, answers))


def _as_answer(answer: Any) -> Answer:
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, str | int):
        return Choice(label_name(answer), None)
    if isinstance(answer, Mapping):
        return _of_mapping(answer)
    if not isinstance(answer, list | tuple | set | frozenset):
        return Scores((_number(answer),))
    items = list(answer)
    if all(isinstance(item, str) and not _is_numeral(item) for item in items):
        return frozenset(items)
    if len(items) == 1 and isinstance(items[0], list | tuple | Mapping):
        return _as_answer(items[0])
    if all(isinstance(item, Mapping) and {"label", "score"} <= item.keys() for item in items):
        return _named({item["label"]: item["score"] for item in items})  # A pipeline's top_k
    return Scores(tuple(map(_number, items)))


def _of_mapping(answer: Mapping[Any, Any]) -> Answer:
    if isinstance(answer.get("scores"), Mapping):  # A line of `inure predict`.
        chosen = answer.get("labels", [answer["label"]] if "label" in answer else None)
        own = None if chosen is None else frozenset(map(label_name, chosen))
        return _named(answer["scores"])._replace(chosen=own)
    if "label" not in answer:
        return _named(answer)
    if not isinstance(answer["label"], str | Real | np.generic):
        raise OddAnswer(f"{answer['label']!r:.60} is no label")
    score = answer.get("score")
    return Choice(label_name(answer["label"]), None if score is None else _number(score))


def _named(scores: Mapping[Any, Any]) -> Scores:
    if not scores:
        raise OddAnswer("an answer is empty")
    return Scores(tuple(map(_number, scores.values())), tuple(map(label_name, scores)))


def _is_numeral(text: str) -> bool:
    return "." in text and text.replace(".", "", 1).lstrip("-").isdecimal()


def _number(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise OddAnswer(f"{value!r:.60} is no score") from None
    if not math.isfinite(number):
        raise OddAnswer("a score is not finite")
    return number
