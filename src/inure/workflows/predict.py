"""`inure.predict`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from inure.auditing.thresholds import Threshold
from inure.data.columns import Columns, column_names
from inure.data.dialogues import Exchange, from_history
from inure.data.rows import Row, every_row
from inure.data.sources import Data, source_name
from inure.errors import InputError
from inure.runtime.http.options import Headers
from inure.runtime.victim import each_or_its_error
from inure.text.spans import TEXT_FIELDS, named
from inure.workflows.lines import chunks, line_for
from inure.workflows.model import Model, load

_ROWS_AT_ONCE = 1024


def predict(
    model: Any,
    data: Data,
    *,
    guarded: Any = None,
    tokenizer: Any = None,
    api: str | os.PathLike[str] | None = None,
    headers: Headers = None,
    settings: Mapping[str, object] | None = None,
    evade: str | int | None = None,
    threshold: Threshold = None,
    labels: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
    rows: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str = "utf-8",
    device: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield `{"row", "text", "label", "score"}`, or `{"row", "text", "reply"}`, for every row."""
    columns = Columns(text, text_pair, keep=column_names(keep))
    read = every_row(data, columns, encoding, rows, "Predicting")
    loaded = load(
        model,
        model=guarded,
        tokenizer=tokenizer,
        device=device,
        evade=evade,
        threshold=threshold,
        labels=labels,
        api=api,
        headers=headers,
        settings=settings,
    )
    return (
        line_for(row, columns, prediction)
        for chunk in chunks(read, _ROWS_AT_ONCE)
        for row, prediction in zip(chunk, _predicted(loaded, chunk, source_name(data)), strict=True)
    )


def _predicted(model: Model, rows: Sequence[Row], source: str) -> Iterator[dict[str, Any]]:
    for row, found in zip(rows, each_or_its_error(partial(_at_once, model), rows), strict=True):
        if not isinstance(found, Exception):
            yield found
        elif not isinstance(found, InputError | RuntimeError | MemoryError):
            raise found
        elif "".join(row.texts).strip():
            raise InputError(f"{source}, {row.place}: {found}") from found
        else:
            yield named(TEXT_FIELDS, row.texts) | {"label": None, "score": None}


def _at_once(model: Model, rows: Sequence[Row]) -> list[dict[str, Any]]:
    if not model._writer:
        return model._lines([[turn.texts for turn in row.by_turn()] for row in rows])
    if any(row.turns and not row.context for row in rows):
        raise InputError("a model that writes text takes only texts of users and assistants")
    return model._replies(
        [
            Exchange.of(row.input) if row.context else from_history(row.texts, "", None)
            for row in rows
        ]
    )
