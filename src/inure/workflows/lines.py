"""What `predict`, `perturb`, `restore` and `scan` share: a line for a row of the input."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from inure.data.columns import Columns
from inure.data.rows import Row


def chunks(rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    """No row waits for others that have yet to come."""
    chunk = []
    for row in rows:
        chunk.append(row)
        if row.is_latest or len(chunk) == size:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def line_for(row: Row, columns: Columns, own: Mapping[str, Any]) -> dict[str, Any]:
    """With the row's number, and the columns of --keep. One whose name is taken gets `kept_`."""
    line = {"row": row.index, **own}
    kept = dict(zip(columns.keep, map(_storable, row.kept), strict=True))
    return line | {f"kept_{name}" if name in line else name: cell for name, cell in kept.items()}


def _storable(cell: object) -> object:
    """A date or a decimal as its text."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    return cell if isinstance(cell, str | None) else json.loads(json.dumps(cell, default=str))
