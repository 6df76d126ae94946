"""The shape that every reader returns, and objects in memory in that shape."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice

from inure.data.columns import Columns, plain_name
from inure.errors import InputError

Cells = Sequence[object]
Record = tuple[str, Cells]
"""Where it stands, as in "line 7", and its cells."""


class Formula(str):
    """A cell that begins with = and has no result. It serves as a text, and never as a label."""


@dataclass
class Table:
    header: list[str]
    records: Iterator[Record]
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a column of numbers, what they stand for."""
    must_wait: Callable[[], bool] = bool
    """Whether the next record has yet to come, as from a live log."""
    rough_length: int | None = None
    """About how many records it has, where that is cheap to tell."""


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def from_objects(
    items: Iterable[tuple[str, object]],
    source: str,
    must_wait: Callable[[], bool] = bool,
    columns: Columns | None = None,
) -> Table:
    """Mappings, or bare texts and pairs of texts. The keys of the first 1,000 are the header.

    Those that have yet to come are not waited for, once the header has `columns`.
    """
    mappings = _as_mappings(items, source)
    top: deque[tuple[str, Mapping[object, object]]] = deque()
    header: dict[str, str] = {}
    name_of = lru_cache(maxsize=1024)(plain_name)
    for place, mapping in islice(mappings, 1000):
        top.append((place, mapping))
        header |= {name_of(key): str(key) for key in mapping}
        if must_wait() and columns and not columns.needs_label:
            names = list(header)
            if columns.header_likeness(names) and columns.are_all_in(names):
                break

    def records() -> Iterator[Record]:
        for place, mapping in chain((top.popleft() for _ in range(len(top))), mappings):
            by_name = {name_of(key): value for key, value in mapping.items()}
            yield place, [_unboxed(by_name.get(name)) for name in header]

    return Table(list(header.values()), records(), must_wait=lambda: not top and must_wait())


def _unboxed(cell: object) -> object:
    """A tensor or an array as its plain value."""
    return cell.tolist() if hasattr(cell, "tolist") else cell


def _as_mappings(
    items: Iterable[tuple[str, object]], source: str
) -> Iterator[tuple[str, Mapping[object, object]]]:
    are_pairs = set()
    for place, item in items:
        if isinstance(item, (str, tuple)):
            are_pairs.add(isinstance(item, tuple))
        mapping = _as_mapping(item, source, place)
        if len(are_pairs) > 1:
            raise InputError(
                f"{source}, {place}: single texts and pairs of texts are mixed. Pass one kind."
            )
        yield place, mapping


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
