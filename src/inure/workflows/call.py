"""A workflow's arguments as the options of its command, for the report's next steps."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from inure.registry import name_of
from inure.results.summary import Call
from inure.runtime.kinds import is_name
from inure.workflows.options import RunOptions

# Only what is listed is stored, so no secret gets into a run folder by being an argument.
_OPTIONS = (
    *("evade", "target", "threshold", "false_positive_rate", "labels", "label_map", "prompt"),
    *("api", "text", "text_pair", "label", "adversarial", "encoding", "rows", "suite", "attacks"),
    *("max_queries", "settings", "graph", "seed", "device"),
)
_FITTING_OPTIONS = (
    "rows",
    "eval_rows",
    "method",
    "language",
    "added_false_positive_rate",
    "settings",
)
_FLAGS = {"attacks": "--attack", "settings": "--set"}
_HAS_SECRETS = re.compile(r"https?://.*[?@]", re.IGNORECASE)


def call_of(command: str, record: RunOptions) -> Call:
    given = dict(vars(record))
    learnt_from = fitting = None
    if command != "audit":  # Its `data` was learnt from, and its settings are not all an audit's.
        if "http.body" in (record.settings or {}):  # It may hold a key, and this folder is shipped.
            given["settings"] = {**given["settings"], "http.body": "BODY"}
        learnt_from, fitting = _file(record.data), _options(_FITTING_OPTIONS, given, record)
        if given.get("eval") is not None:
            fitting["--eval"] = [_file(given["eval"]) or "DATA"]
        given |= {"data": given.get("eval"), "rows": given.get("eval_rows"), "settings": None}
    options = _options(_OPTIONS, given, record)
    if given.get("headers"):
        options["--header"] = ["HEADER"]
    if given.get("guarded") is not None:
        options["--model"] = [_name(given["guarded"]) or "MODEL"]
    model = _name(given["model"])
    return Call(
        command=command,
        model_has_name=command == "harden" or model is not None,
        model=model if command == "audit" else None,
        data=_file(given["data"]),
        options=options,
        learnt_from=learnt_from,
        fitting_options=fitting,
    )


def _options(
    names: Iterable[str], given: Mapping[str, Any], record: RunOptions
) -> dict[str, list[str]]:
    return {
        _FLAGS.get(name, f"--{name.replace('_', '-')}"): values
        for name in names
        if (value := given.get(name)) is not None and value != getattr(type(record), name)
        if (values := _values(name, value))
    }


def _file(data: Any) -> str | None:
    return os.fspath(data) if is_name(data) and data != "-" else None


def _name(model: Any) -> str | None:
    """None for an object, and for a URL with a query or a password."""
    is_plain = is_name(model) and not _HAS_SECRETS.match(os.fspath(model))
    return os.fspath(model) if is_plain else None


def _values(name: str, value: Any) -> list[str]:
    if isinstance(value, Mapping):
        pairs = ((str(key), _word(own)) for key, own in value.items())
        return [own if key == "*" else f"{key}={own}" for key, own in pairs]
    if name in ("attacks", "method"):
        return list(map(name_of, [value] if isinstance(value, str) or callable(value) else value))
    if name == "labels" and not isinstance(value, str):
        return [",".join(map(str, value))]
    return [_word(value)]


def _word(value: object) -> str:
    is_json = value is None or isinstance(value, list | tuple | dict)
    return json.dumps(value, default=str) if is_json else str(value)
