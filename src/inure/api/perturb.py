"""`inure.perturb`."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from inure.chinese.graph import load_graph
from inure.data.columns import Columns
from inure.data.rows import Row, stream_rows
from inure.data.sources import Data
from inure.defaults import PERTURB_RATE
from inure.edits.catalogue import checked_edits, random_edits
from inure.errors import InputError
from inure.seeds import rng_for
from inure.spans import ADVERSARIAL_FIELDS, TEXT_FIELDS, edit_records, edit_texts, named


def perturb(
    data: Data,
    edits: str | Sequence[str],
    *,
    rate: float = PERTURB_RATE,
    graph: str | os.PathLike[str] | None = None,
    rows: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
) -> Iterator[dict[str, Any]]:
    """Yield `{"text", "adversarial", "edits"}`, with a share `rate` of each row's words edited.

    A label is passed on, so the output is a file for the `replay` attack.
    """
    names = checked_edits(edits)
    if not 0 < rate <= 1:
        raise InputError(f"--rate must be above 0 and at most 1, not {rate}.")
    chosen = None if graph is None else load_graph(graph)

    def disguised(row: Row) -> dict[str, Any]:
        made = random_edits(row.texts, names, rate, rng_for(seed, row.index, "perturb"), chosen)
        return {
            **named(TEXT_FIELDS, row.texts),
            **named(ADVERSARIAL_FIELDS, edit_texts(row.texts, made)),
            "edits": edit_records(row.texts, made),
            **({"label": row.label} if row.label else {}),
        }

    return map(disguised, stream_rows(data, Columns(text, text_pair, label), encoding, rows))
