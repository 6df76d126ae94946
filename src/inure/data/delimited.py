"""CSV and TSV, whatever the separator and whether or not quotes have a meaning."""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from inure.data import limits
from inure.data.columns import Columns
from inure.data.table import (
    ROWS_SEARCHED_FOR_HEADER,
    Record,
    Table,
    find_header,
    from_grid,
    is_blank,
)
from inure.errors import InputError

Lines = Callable[[], Iterator[str]]


def read_delimited(lines: Lines, source: str, columns: Columns, usual: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_ROW))
    top = list(islice(lines(), ROWS_SEARCHED_FOR_HEADER))

    def header_under(separator: str) -> tuple[tuple[int, int], int]:
        rows = [
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in top
        ]
        return find_header(rows, columns)

    separator = max(dict.fromkeys(usual + ",;\t|"), key=lambda option: header_under(option)[0])
    skipped = header_under(separator)[1]
    header_line = top[skipped] if top else ""

    def body() -> Iterator[str]:
        return islice(lines(), skipped, None)

    reader = csv.reader(
        body(),
        delimiter=separator,
        strict=True,
        skipinitialspace=f"{separator} " in header_line,
        quoting=csv.QUOTE_NONE if separator == "\t" and _is_unquoted(body) else csv.QUOTE_MINIMAL,
    )

    def records() -> Iterator[Record]:
        width, line = None, skipped + 1
        try:
            for cells in reader:
                width = width or len(cells)
                if not all(map(is_blank, cells[width:])):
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

    if header_under(separator)[0][0] == 0:
        # No header was recognised: the column error says more than a ragged row would.
        cells = next(csv.reader([header_line], delimiter=separator), [])
        return Table(cells, iter(()))
    return from_grid(records(), columns)


def _is_unquoted(lines: Lines) -> bool:
    """GLUE's TSV files use quotes as plain characters. Spreadsheets use them to wrap cells."""
    if len({line.count("\t") for line in lines() if line.strip()}) > 1:
        return False
    try:
        return _count(csv.reader(lines(), delimiter="\t", strict=True)) != _count(lines())
    except csv.Error:
        return True


def _count(items: Iterable[object]) -> int:
    return sum(1 for _ in items)
