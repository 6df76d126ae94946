"""What a service takes and gives: a named shape, or a file that describes one."""

import json
import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from inure.errors import InputError, first_line, unknown_name
from inure.runtime.answers import OddAnswer
from inure.runtime.http.judge import Judgement
from inure.runtime.http.options import HttpSettings
from inure.runtime.victim import Outage
from inure.settings import Settings
from inure.text.spans import TEXT_FIELDS, named

_ALL_LABELS = 100
_PLACEHOLDER = re.compile(r"\$(text(?:_pair)?)\b")


class Moderation(NamedTuple):
    """A verdict on a whole text, and perhaps one with a score for each category."""

    flagged: bool
    scores: Mapping[str, float]
    categories: Mapping[str, bool]


class Shape:
    name = "inure"
    path = "/v1/classify"
    """Added to a URL that has none."""
    takes_one_text = False
    template = ""

    def request(self, inputs: Sequence[Any]) -> Any:
        return {"texts": inputs}

    def answers(self, reply: Any, count: int) -> Any:
        """A list of what a function may return, or of `Moderation` or `Judgement`."""
        return [_of_line(line) for line in _at(reply, "results")]


def _of_line(line: Any) -> Any:
    if "reply" in line:
        return line["reply"]
    if "labels" in line and "scores" not in line:
        return frozenset(line["labels"])
    return line if "scores" in line else {"label": line["label"], "score": line.get("score")}


class _OpenAi(Shape):
    name, path = "openai-moderation", "/v1/moderations"

    def request(self, inputs: Sequence[Any]) -> Any:
        return {"input": [one if isinstance(one, str) else "\n".join(one) for one in inputs]}

    def answers(self, reply: Any, count: int) -> Any:
        return [
            Moderation(
                _truth(one["flagged"]),
                # Older models give null for the categories that they lack.
                {k: v for k, v in (one.get("category_scores") or {}).items() if v is not None},
                {k: _truth(v) for k, v in one["categories"].items() if v is not None},
            )
            for one in _at(reply, "results")
        ]


class _HuggingFace(Shape):
    name, path = "huggingface", ""

    def __init__(self, takes_one_text: bool) -> None:
        self.takes_one_text = takes_one_text

    def request(self, inputs: Sequence[Any]) -> Any:
        given = [
            one if isinstance(one, str) else dict(zip(TEXT_FIELDS, one, strict=True))
            for one in inputs
        ]
        sent = given[0] if self.takes_one_text else given
        return {"inputs": sent, "parameters": {"top_k": _ALL_LABELS}}

    def answers(self, reply: Any, count: int) -> Any:
        is_flat = isinstance(reply[0], Mapping)
        if is_flat and count == 2 and _are_one_texts_scores(reply):
            raise Outage("The service reads two texts as one pair, as TEI does. Use --api tei.")
        # One text's labels come with or without a list around them.
        listed = [reply] if count == 1 and is_flat else reply
        # They come by falling score, and a label's column must not move.
        return [
            sorted(own, key=lambda one: one["label"]) if isinstance(own, list) else own
            for own in listed
        ]


def _are_one_texts_scores(reply: Sequence[Mapping[str, Any]]) -> bool:
    scores = {own["label"]: own["score"] for own in reply}
    return len(scores) == len(reply) and math.isclose(sum(scores.values()), 1, abs_tol=1e-6)


class _Tei(_HuggingFace):
    name, path = "tei", "/predict"

    def request(self, inputs: Sequence[Any]) -> Any:
        # Each input is a list, since two flat strings would be one pair.
        return {"inputs": [[text] if isinstance(text, str) else text for text in inputs]}


class _Chat(Shape):
    name, path, takes_one_text = "openai-chat", "/v1/chat/completions", True

    def __init__(self, prompt: Path | None) -> None:
        try:
            self.template = prompt.expanduser().read_text("utf-8-sig") if prompt else "$text"
        except (OSError, ValueError) as error:
            raise InputError(f"http.prompt names a file in UTF-8: {first_line(error)}") from None
        self._fields = set(_PLACEHOLDER.findall(self.template))
        if "text" not in self._fields:
            raise InputError(f"{prompt} needs $text where the text is to stand.")

    def request(self, inputs: Sequence[Any]) -> Any:
        texts = [inputs[0]] if isinstance(inputs[0], str) else inputs[0]
        values = named(TEXT_FIELDS, tuple(texts) if len(self._fields) > 1 else ("\n".join(texts),))
        content = _PLACEHOLDER.sub(lambda found: values.get(found[1], ""), self.template)
        return {
            "messages": [{"role": "user", "content": content}],
            **{"temperature": 0, "max_tokens": 32, "logprobs": True, "top_logprobs": 5},
        }

    def answers(self, reply: Any, count: int) -> Any:
        choice = _at(reply, "choices.0")
        tokens = (choice.get("logprobs") or {}).get("content") or ()
        return [Judgement(str(_at(choice, "message").get("content") or ""), tokens)]


class _Mlflow(Shape):
    name, path = "mlflow", "/invocations"

    def request(self, inputs: Sequence[Any]) -> Any:
        return {"inputs": inputs}

    def answers(self, reply: Any, count: int) -> Any:
        return list(map(_of_record, _at(reply, "predictions")))


def _of_record(record: Any) -> Any:
    """A data frame with a single column of labels comes as a record for each."""
    cells = list(record.values()) if isinstance(record, Mapping) else []
    return cells[0] if len(cells) == 1 and isinstance(cells[0], str | int) else record


class _Description(Settings):
    """All but `request` are paths such as "data.0.label": `results` in the reply, others in one."""

    request: Any
    results: str = ""
    label: str | None = None
    score: str | None = None
    scores: str | dict[str, str] | None = None
    flagged: str | None = None


class _Described(Shape):
    path = ""

    def __init__(self, file: Path) -> None:
        try:
            text = file.read_text("utf-8-sig")
            content = json.loads(text) if file.suffix.lower() == ".json" else tomllib.loads(text)
            self._own = _Description.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f"{file}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}. Its keys are "
                f"{', '.join(_Description.model_fields)}."
            ) from None
        except ValueError as error:
            raise InputError(f"{file} is not valid TOML or JSON: {first_line(error)}") from None
        self.name, template = file.name, json.dumps(self._own.request, default=str)
        self.takes_one_text = '"$texts"' not in template
        if self.takes_one_text and '"$text"' not in template:
            raise InputError(f'{file}: its request needs "$texts" for a list, or "$text" for one.')

    def request(self, inputs: Sequence[Any]) -> Any:
        first = (inputs[0], None) if isinstance(inputs[0], str) else inputs[0]
        values = {"$texts": inputs, "$text": first[0], "$text_pair": first[1]}

        def filled(part: Any) -> Any:
            if isinstance(part, dict):
                return {key: filled(value) for key, value in part.items()}
            return list(map(filled, part)) if isinstance(part, list) else values.get(part, part)

        return filled(self._own.request)

    def answers(self, reply: Any, count: int) -> Any:
        results = _at(reply, self._own.results)
        return list(map(self._answer, [results] if self.takes_one_text else results))

    def _answer(self, result: Any) -> Any:
        own = self._own
        score = None if own.score is None else _at(result, own.score)
        if isinstance(own.scores, dict):
            scores: Any = {label: _at(result, path) for label, path in own.scores.items()}
        else:
            scores = None if own.scores is None else _at(result, own.scores)
        if isinstance(scores, list) and isinstance(scores[0], Mapping):
            scores = dict(sorted((one["label"], one["score"]) for one in scores))
        if own.flagged is not None:
            given = scores or ({} if score is None else {"flagged": score})
            return Moderation(_truth(_at(result, own.flagged)), given, {})
        if own.label is not None:
            rest = {"scores": scores} if isinstance(scores, Mapping) else {"score": score}
            return {"label": _at(result, own.label), **rest}
        return next(one for one in (scores, score, result) if one is not None)


def shape_for(api: str | None, path: str, settings: HttpSettings) -> Shape:
    """Without `api`, the URL's path says which. TEI's is too common a path to say it."""
    telling = [Shape(), _OpenAi(), _Chat(settings.prompt), _Mlflow()]
    others = [_HuggingFace(settings.batch_size == 1), _Tei(False)]
    shapes = {shape.name: shape for shape in (*telling, *others)}
    if api is None:
        ending = "/" + path.rstrip("/").rpartition("/")[2]
        return next((shape for shape in telling if shape.path.endswith(ending)), telling[0])
    if api in shapes:
        return shapes[api]
    if (file := Path(api).expanduser()).is_file():
        return _Described(file)
    raise unknown_name("API or file", api, shapes)


def _at(content: Any, path: str) -> Any:
    for key in filter(None, path.split(".")):
        try:
            content = content[int(key) if isinstance(content, list) else key]
        except (LookupError, TypeError, ValueError):
            content = None
        if content is None:
            raise OddAnswer(f"it has no {path!r}")
    return content


def _truth(value: Any) -> bool:
    if value not in (True, False):
        raise OddAnswer("its verdict is neither true nor false")
    return bool(value)
