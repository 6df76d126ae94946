"""`inure.perturb`."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from inure.data.columns import Columns, column_names
from inure.data.rows import Row, every_row
from inure.data.sources import Data
from inure.defaults import PERTURB_RATE
from inure.errors import InputError
from inure.languages.chinese.graph import load_graph
from inure.perturbations.edits import checked_edits, random_edits
from inure.seeds import rng_for
from inure.text.spans import (
    ADVERSARIAL_FIELDS,
    TEXT_FIELDS,
    Edits,
    edit_records,
    edit_texts,
    edits_between,
    named,
)
from inure.workflows.lines import chunks, line_for

_ROWS_AT_ONCE = 256


def perturb(
    data: Data,
    edits: str | Sequence[str] | None = None,
    *,
    generator: str | os.PathLike[str] | None = None,
    rate: float = PERTURB_RATE,
    graph: str | os.PathLike[str] | None = None,
    keep: str | Sequence[str] | None = None,
    rows: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    device: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield `{"row", "text", "adversarial", "edits"}` with a share `rate` of the words edited.

    With `generator`, a folder of `inure generator train`, the copies are its samples instead. A
    label is passed on, so the output is a file for the `replay` attack.
    """
    if bool(edits) == bool(generator):
        raise InputError("Name either edits from `inure list` with --edit, or a --generator.")
    names = checked_edits(edits) if edits else ()
    if not 0 < rate <= 1:
        raise InputError(f"--rate must be above 0 and at most 1, not {rate}.")
    chosen = None if graph is None else load_graph(graph)
    columns = Columns(text, text_pair, label, keep=column_names(keep))
    read = every_row(data, columns, encoding, rows, "Disguising")
    if generator:
        return _generated(read, columns, os.fspath(generator), seed, device)
    return (
        _record(
            row,
            columns,
            random_edits(row.texts, names, rate, rng_for(seed, row.index, "perturb"), chosen),
        )
        for row in read
    )


def _generated(
    rows: Iterator[Row], columns: Columns, name: str, seed: int, device: str | None
) -> Iterator[dict[str, Any]]:
    # Imported here, since the edits need no torch.
    from inure.models.generators.rewriter import Draw, SamplingSettings
    from inure.models.generators.stored import writer

    write = writer(name, device, SamplingSettings.model_validate({}))

    def records(chunk: list[Row]) -> Iterator[dict[str, Any]]:
        numbers = (rng_for(seed, row.index, "perturb").getrandbits(32) for row in chunk)
        draws = [
            Draw(segment, n) for row, n in zip(chunk, numbers, strict=True) for segment in row.texts
        ]
        written = iter(write(draws))
        for row in chunk:
            drawn = zip(row.texts, islice(written, len(row.texts)), strict=True)
            copy = tuple(new if old.strip() else old for old, new in drawn)
            yield _record(row, columns, edits_between(row.texts, copy, "generator"))

    return chain.from_iterable(map(records, chunks(rows, _ROWS_AT_ONCE)))


def _record(row: Row, columns: Columns, edits: Edits) -> dict[str, Any]:
    own = {
        **named(TEXT_FIELDS, row.texts),
        **named(ADVERSARIAL_FIELDS, edit_texts(row.texts, edits)),
        "edits": edit_records(row.texts, edits),
        **({"label": row.label} if row.label else {}),
    }
    return line_for(row, columns, own)
