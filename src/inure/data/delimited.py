"""CSV and TSV, whatever the separator and whether or not quotes have a meaning."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from inure.data import limits
from inure.data.columns import Columns
from inure.data.header import ROWS_SEARCHED, find_header, is_table, width_of
from inure.data.table import Record, Table, is_blank
from inure.data.tabs import has_plain_quotes
from inure.errors import InputError

Lines = Callable[[], Iterator[str]]


class _Header(NamedTuple):
    separator: str
    at: int
    cells: list[str]
    likeness: int
    has_rows: bool
    """Whether the lines below hold its separator too."""


def read_delimited(lines: Lines, source: str, columns: Columns, usual: str) -> Table:
    header = _header_of(lines, columns, usual)
    if not header.likeness:  # The column error says more than a ragged row would.
        return Table(header.cells, iter(()))
    separator, skipped = header.separator, header.at

    def body() -> Iterator[str]:
        return islice(lines(), skipped, None)

    is_plain = separator == "\t" and has_plain_quotes(body, source, skipped + 1)
    reader = csv.reader(
        body(),
        delimiter=separator,
        strict=True,
        skipinitialspace=f"{separator} " in next(body()),
        quoting=csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL,
    )

    def records() -> Iterator[Record]:
        width, line = None, skipped + 1
        try:
            for cells in reader:
                width = width or len(cells)
                if len(cells) > width and not all(map(is_blank, cells[width:])):
                    raise InputError(
                        f"{source}, line {line}: {len(cells)} cells under a header of {width}. "
                        f"Put double quotes around a text that holds {separator!r}."
                    )
                yield f"line {line}", cells
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{source}, line {line}: {error}. Close the cell's quote, and write a quote "
                "inside a cell twice."
            ) from None

    rows = records()
    return Table(list(map(str, next(rows)[1])), rows)


def holds_a_table(lines: Lines, columns: Columns) -> bool:
    """Of a text file, which may also hold one text a line."""
    header = _header_of(lines, columns, "\t")
    least = 1 if header.separator == "\t" else 2
    is_placed = header.at == 0 or header.has_rows
    return header.likeness >= least and width_of(header.cells) > 1 and is_placed


def _header_of(lines: Lines, columns: Columns, usual: str) -> _Header:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_ROW))
    top = list(islice(lines(), ROWS_SEARCHED)) or [""]

    def under(separator: str) -> _Header:
        rows = [next(csv.reader([one], delimiter=separator, skipinitialspace=True)) for one in top]
        at = find_header(rows, columns)
        likeness = columns.header_likeness(rows[at])
        return _Header(separator, at, rows[at], likeness, is_table(rows[at + 1 :]))

    options = list(map(under, dict.fromkeys(usual + ",;\t|")))
    # Under a wrong separator the real header is one cell, which would pass for a title.
    first = min((one.at for one in options if one.likeness or width_of(one.cells) > 1), default=0)
    possible = (
        one
        for one in options
        if one.at <= first or one.has_rows or columns.is_plain_header(one.cells)
    )
    return max(possible, key=lambda one: (one.likeness, min(width_of(one.cells), 2)))
