"""In GLUE's TSV a quote is a plain character, and in a spreadsheet's it wraps a cell."""

import csv
from collections.abc import Callable, Iterator

from inure.errors import InputError


def has_plain_quotes(lines: Callable[[], Iterator[str]], source: str, first_line: int) -> bool:
    """`lines` begin at the header. A file that makes sense both ways, and differs, is refused."""
    tabs = next(lines()).count("\t")
    has_quotes = is_narrower = is_wider = False
    is_numbered, last_number = True, None
    for at, line in enumerate(filter(str.strip, lines())):
        has_quotes |= '"' in line
        is_narrower |= line.count("\t") < tabs
        is_wider |= line.rstrip().count("\t") > tabs
        if at and is_numbered:
            opening = line[:20].partition("\t")[0]
            is_numbered = opening.isdecimal() and last_number in (None, int(opening) - 1)
            last_number = int(opening) if is_numbered else None
    if not has_quotes or is_wider:
        return False
    is_even = not is_narrower

    reader = csv.reader(lines(), delimiter="\t", strict=True)
    line_number, ambiguous, is_wrapped = first_line, None, False
    try:
        for cells in reader:
            if is_even and any(map(str.strip, cells)) and len(cells) <= tabs:
                return True
            if any("\n" in cell and "\t" in cell for cell in cells):
                ambiguous = ambiguous or (line_number, first_line + reader.line_num - 1)
            # Only a writer that wraps cells leaves these.
            is_wrapped |= any("\n" in cell and "\t" not in cell for cell in cells)
            is_wrapped |= any("\n" in cell and '"' in cell for cell in cells)
            line_number = first_line + reader.line_num
    except csv.Error:
        return is_even  # Otherwise the reader names the line.
    if not ambiguous or is_wrapped:
        return False
    if is_numbered:
        return True
    raise InputError(
        f"{source}, line {ambiguous[0]}: its quote closes on line {ambiguous[1]}, so these lines "
        "may be one row whose text holds tabs, or several rows with quotes in their texts. Save "
        "the file as CSV or JSON Lines, where that is plain."
    )
