"""Excel workbooks."""

import io
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from inure.data.columns import Columns
from inure.data.limits import check_unpacked
from inure.data.table import Record, Table, from_grid
from inure.errors import InputError, first_line, quoted


def read_workbook(path: Path, source: str, columns: Columns) -> Table:
    import openpyxl

    with _explained(source), warnings.catch_warnings(action="ignore"):  # About styles.
        content = io.BytesIO(path.read_bytes())
        unpacked = sum(part.file_size for part in ZipFile(content).infolist())
        check_unpacked(source, path.stat().st_size, unpacked)
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    tables = {
        sheet.title: from_grid(_records(sheet, source), columns)
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }
    likeness = {title: columns.header_likeness(table.header) for title, table in tables.items()}
    best = [title for title in tables if likeness[title] == max(likeness.values())]
    if len(best) > 1 and likeness[best[0]]:
        raise InputError(f"{source} has rows on several sheets: {quoted(best)}. Save one alone.")
    return next((tables[title] for title in best if tables[title].header), Table([], iter(())))


def _records(sheet: Any, source: str) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some writers record a wrong size, which would hide rows.
    with _explained(source):
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield f"row {number}", [_unescaped(c) if isinstance(c, str) else c for c in cells]


def _unescaped(cell: str) -> str:
    """Excel stores a carriage return as _x000D_, and openpyxl leaves it so."""
    return re.sub("_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), cell)


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, KeyError, OSError, ParseError, zlib.error) as error:
        raise InputError(f"Cannot read {source} as xlsx: {first_line(error)}.") from None
