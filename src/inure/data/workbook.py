"""Excel workbooks."""

import io
import re
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from inure.data.columns import Columns
from inure.data.header import ROWS_SEARCHED, from_grid, width_of
from inure.data.limits import check_unpacked
from inure.data.table import Formula, Record, Table
from inure.errors import InputError, first_line, quoted

_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


def read_workbook(path: Path, source: str, columns: Columns, sheet: str | None) -> Table:
    book = _Workbook(path, source)
    sheets = book.formulas.worksheets
    if sheet is not None:
        titles = [one.title for one in sheets]
        # Excel itself tells no two names apart by their letter case.
        title = next((one for one in titles if one.casefold() == sheet.casefold()), None)
        if title is None:
            raise InputError(f"{path} has no sheet {sheet!r}. Its sheets are {quoted(titles)}.")
        return from_grid(book.records(title), columns)
    visible = (one.title for one in sheets if one.sheet_state == "visible")
    tables = {title: from_grid(book.records(title), columns) for title in visible}
    possible = _possible_sheets(tables, columns)
    if len(possible) > 1:
        raise InputError(
            f"{source} has rows on several sheets: {quoted(possible)}. Name one with --sheet, or "
            f"as in {f'{source}#{possible[0]}'!r}."
        )
    return tables[possible[0]] if possible else Table([], iter(()))


def _possible_sheets(tables: Mapping[str, Table], columns: Columns) -> list[str]:
    """A sheet is left out only if it cannot be the data. A legend has a likely header too."""
    sizes = {}
    for title, table in tables.items():
        top = list(islice(table.records, ROWS_SEARCHED))
        sizes[title] = sum(width_of(cells) > 0 for _, cells in top)
        table.records = chain(top, table.records)

    def is_wide(title: str) -> bool:
        return width_of(tables[title].header) > 1

    def is_known(title: str) -> bool:
        return columns.header_likeness(tables[title].header) > 0

    titles = [title for title, table in tables.items() if width_of(table.header)]
    needs: list[Callable[[str], object]] = [
        sizes.get,
        lambda title: columns.are_all_in(tables[title].header),
        lambda title: is_wide(title) or not columns.needs_label,
    ]
    for need in needs:
        titles = list(filter(need, titles)) or titles
    # A longer table under unusual names may be the data, and the known one its legend.
    longest = max((sizes[title] for title in filter(is_known, titles)), default=-1)
    return [one for one in titles if is_known(one) or (is_wide(one) and sizes[one] > longest)] or (
        titles
    )


class _Workbook:
    def __init__(self, path: Path, source: str) -> None:
        self._source = source
        with _explained(source):
            self._content = path.read_bytes()
            archive = ZipFile(io.BytesIO(self._content))
            unpacked = sum(part.file_size for part in archive.infolist())
            check_unpacked(source, len(self._content), unpacked)
            self.formulas = self._opened(data_only=False)
            parts = (name for name in archive.namelist() if name.endswith("/workbook.xml"))
            self._is_calculated = not any(_NEVER_CALCULATED.search(archive.read(n)) for n in parts)

    def records(self, title: str) -> Iterator[Record]:
        results = enumerate(self._rows(title, data_only=True), 1)  # Read only up to a formula.
        with _explained(self._source):
            for number, cells in enumerate(self._rows(title, data_only=False), 1):
                values = [cell.value for cell in cells]
                if any(cell.data_type == "f" for cell in cells):
                    own = next(row for at, row in results if at == number)
                    values = list(map(self._value, cells, own))
                yield f"row {number}", [_unescaped(v) if type(v) is str else v for v in values]

    def _value(self, cell: Any, result: Any) -> object:
        """pandas saves a text that begins with = as a formula, with no result or with 0."""
        is_missing = result.value is None or (result.value == 0 and not self._is_calculated)
        if cell.data_type == "f" and result.data_type == "n" and is_missing:
            return Formula(getattr(cell.value, "text", cell.value))
        return result.value

    def _rows(self, title: str, data_only: bool) -> Iterator[Any]:
        sheet = (self._opened(data_only) if data_only else self.formulas)[title]
        sheet.reset_dimensions()  # Some writers record a wrong size, which would hide rows.
        yield from sheet.iter_rows()

    def _opened(self, data_only: bool) -> Any:
        import openpyxl

        with warnings.catch_warnings(action="ignore"):  # About styles.
            content = io.BytesIO(self._content)
            return openpyxl.load_workbook(content, read_only=True, data_only=data_only)


def _unescaped(cell: str) -> str:
    """Excel stores a carriage return as _x000D_, and openpyxl leaves it so."""
    return re.sub("_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), cell)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, KeyError, OSError, ParseError, zlib.error) as error:
        raise InputError(f"Cannot read {source} as xlsx: {first_line(error)}.") from None
