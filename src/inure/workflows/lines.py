"""What `predict`, `perturb`, `restore` and `scan` share: a line for a row of the input."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from inure.data.columns import Columns
from inure.data.rows import Row

_FIRST_CHUNK = 64


def chunks(rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    """They start small, so that a slow model's first lines and an estimate come early.

    No row waits for others that have yet to come.
    """
    chunk, room = [], min(_FIRST_CHUNK, size)
    for row in rows:
        chunk.append(row)
        if row.is_latest or len(chunk) == room:
            yield chunk
            chunk, room = [], min(2 * room, size)
    if chunk:
        yield chunk


def line_for(row: Row, columns: Columns, own: Mapping[str, Any]) -> dict[str, Any]:
    """With the row's number, and the columns of --keep. One whose name is taken gets `kept_`."""
    line = {"row": row.index, **own}
    for at, name in enumerate(columns.keep):
        line[f"kept_{name}" if name == "row" or name in own else name] = _storable(row.kept[at])
    return line


def _storable(cell: object) -> object:
    """A date or a decimal as its text."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    return cell if isinstance(cell, str | None) else json.loads(json.dumps(cell, default=str))
