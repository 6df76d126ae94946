"""Which of a file's first rows is its header."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from inure.data.columns import Columns
from inure.data.table import Cells, Record, Table, is_blank

ROWS_SEARCHED = 50


def from_grid(records: Iterator[Record], columns: Columns) -> Table:
    top = list(islice(records, ROWS_SEARCHED))
    index = find_header([cells for _, cells in top], columns)
    header = ["" if cell is None else str(cell) for cell in top[index][1]] if top else []
    return Table(header, chain(top[index + 1 :], records))


def find_header(rows: Sequence[Cells], columns: Columns) -> int:
    """The first row that names a text column, unless it is a title or itself a row of data.

    Where none does, the first of the widest rows, so that an error can list its names.
    """
    filled = [at for at, row in enumerate(rows) if width_of(row)]
    found = None
    for at in filled:
        if not columns.header_likeness(rows[at]):
            continue
        if found is None:
            if _has_only_titles_above(rows, at, columns):
                found = at
        elif _makes_a_title_of(rows[found], rows[at], rows[at + 1 :], columns):
            found = at
    return max(filled, key=lambda at: width_of(rows[at]), default=0) if found is None else found


def width_of(row: Cells) -> int:
    """Up to its last filled cell."""
    return max((at for at, cell in enumerate(row, 1) if not is_blank(cell)), default=0)


def is_table(rows: Sequence[Cells]) -> bool:
    """Whether most of them have several cells."""
    filled = [row for row in rows if width_of(row)]
    return 2 * sum(len(row) > 1 for row in filled) > len(filled)


def _has_only_titles_above(rows: Sequence[Cells], at: int, columns: Columns) -> bool:
    """A row that is as wide may be a header of unusual names, over data such as `sms,spam`."""
    if all(width_of(row) < width_of(rows[at]) for row in rows[:at]):
        return True
    is_set_apart = not width_of(rows[at - 1]) and any(map(width_of, rows[at + 1 : at + 2]))
    return is_set_apart or columns.is_plain_header(rows[at])


def _makes_a_title_of(first: Cells, later: Cells, below: Sequence[Cells], columns: Columns) -> bool:
    """A title such as `Messages` looks like a header too."""
    gain = columns.header_likeness(later) - columns.header_likeness(first)
    if width_of(first) < width_of(later) and gain >= 0 and is_table(below):
        return True
    return gain > 0 and columns.is_plain_header(later) and not columns.names_the_text(first)
