"""`inure.restore`."""

import os
from collections.abc import Iterator
from typing import Any

from inure.data.columns import Columns
from inure.data.rows import Row, stream_rows
from inure.data.sources import Data
from inure.errors import InputError
from inure.restoring.english import EnglishRestorer
from inure.spans import TEXT_FIELDS, edit_records, edit_texts, named


def restore(
    data: Data,
    *,
    model: str | os.PathLike[str] | None = None,
    rows: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[dict[str, Any]]:
    """Yield `{"text", "restored", "edits"}` for each row of a file, a frame or a list.

    With `model`, a hardened folder, the restorer also knows the words of that model's task.
    """
    found = stream_rows(data, Columns(text, text_pair), encoding, rows)
    restorer = EnglishRestorer() if model is None else _restorer_of(os.fspath(model))

    def restored(row: Row) -> dict[str, Any]:
        edits = restorer.edits(row.texts)
        return {
            **named(TEXT_FIELDS, row.texts),
            **named(("restored", "restored_pair"), edit_texts(row.texts, edits)),
            "edits": edit_records(row.texts, edits),
        }

    return map(restored, found)


def _restorer_of(model: str) -> EnglishRestorer:
    from inure.models.folder import saved_defence  # Loads torch, which plain restoring never needs.

    restorer, _ = saved_defence(model)
    if restorer is None:
        raise InputError(
            f"{model} is not a model with a restorer. Name a folder that `inure harden` wrote "
            "with the method respell, or leave out --model."
        )
    return restorer
