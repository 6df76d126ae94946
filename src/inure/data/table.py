"""The shape that every reader returns, and the search for a header among a file's first rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from inure.data.columns import Columns, plain_name
from inure.errors import InputError

Record = tuple[str, Sequence[object]]
"""Where it stands, as in "line 7", and its cells."""

ROWS_SEARCHED_FOR_HEADER = 50


@dataclass
class Table:
    header: list[str]
    records: Iterator[Record]


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def find_header(rows: Sequence[Sequence[object]], columns: Columns) -> tuple[tuple[int, int], int]:
    """How convincing the best header is, and its index. Titles and notes may stand above it."""
    ranks = [
        (columns.header_likeness(row), min(sum(not is_blank(cell) for cell in row), 2))
        for row in rows
    ]
    best = max(ranks, default=(0, 0))
    return best, ranks.index(best) if ranks else 0


def from_grid(records: Iterator[Record], columns: Columns) -> Table:
    top = list(islice(records, ROWS_SEARCHED_FOR_HEADER))
    _, index = find_header([cells for _, cells in top], columns)
    header = ["" if cell is None else str(cell) for cell in top[index][1]] if top else []
    return Table(header, chain(top[index + 1 :], records))


def from_objects(items: Iterable[tuple[str, object]], source: str) -> Table:
    """Mappings, or bare texts and pairs of texts."""
    mappings = ((place, _as_mapping(item, source, place)) for place, item in items)
    top = list(islice(mappings, 1000))
    header = {plain_name(key): str(key) for _, mapping in top for key in mapping}

    def cells(mapping: Mapping[object, object]) -> list[object]:
        by_name = {plain_name(key): value for key, value in mapping.items()}
        return [by_name.get(name) for name in header]

    return Table(
        list(header.values()), ((place, cells(mapping)) for place, mapping in chain(top, mappings))
    )


def _as_mapping(item: object, source: str, place: str) -> Mapping[object, object]:
    if isinstance(item, Mapping):
        return item
    if isinstance(item, str) or item is None:
        return {"text": item}
    if (
        isinstance(item, tuple)
        and len(item) == 2
        and all(isinstance(segment, str) for segment in item)
    ):
        return {"text": item[0], "text_pair": item[1]}
    raise InputError(
        f'{source}, {place}: expected an object such as {{"text": "...", "label": "..."}}, '
        f"not {str(item)[:40]}."
    )
