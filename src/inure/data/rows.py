"""Rows of text, streamed or gathered into a labelled data set."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from inure.data.columns import Columns, Layout, plain_name
from inure.data.dialogues import Exchange, from_history, from_messages
from inure.data.sources import Data, open_table, source_name
from inure.data.table import Table, is_blank
from inure.display import counted
from inure.errors import InputError
from inure.progress import note
from inure.seeds import fingerprint
from inure.settings import at_least_one
from inure.spans import Texts

_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"\+?(-?\d{1,9})(?:[.,]0*)?")
_GLUE_UNLABELLED = "-1"


@dataclass(frozen=True, slots=True)
class Row:
    index: int
    texts: Texts
    label: str = ""
    adversarial: Texts | None = None
    place: str = ""
    frame: Texts = ()
    """In a dialogue, `texts` is the last user turn and this is the rest of its `Exchange`."""

    @property
    def input(self) -> Texts:
        return self.texts + self.frame


@dataclass(frozen=True)
class Dataset:
    source: str
    rows: list[Row]
    skipped: dict[str, int] = field(default_factory=dict)
    sampled_from: int | None = None

    @property
    def is_dialogue(self) -> bool:
        return bool(self.rows[0].frame)

    @property
    def labels(self) -> list[str]:
        """Numbers in their order, then names in the alphabet's."""
        return sorted(
            {row.label for row in self.rows},
            key=lambda label: (
                int(label) if _WHOLE_NUMBER.fullmatch(label) else math.inf,
                plain_name(label),
            ),
        )

    def spread(self, count: int) -> "Dataset":
        """At most `count` rows from all over the file, which may be sorted by label."""
        return replace(self, rows=self.rows[:: math.ceil(len(self.rows) / count)])

    def fingerprint(self) -> str:
        return fingerprint(
            [(row.index, row.input, row.label, row.adversarial) for row in self.rows]
        )


def label_name(cell: object) -> str:
    """One spelling for 1, 1.0 and " 1 ", and for true and TRUE."""
    name = _cell_text(cell).strip()
    if number := _WHOLE_NUMBER.fullmatch(name):
        return str(int(number[1]))
    return name.lower() if name.lower() in ("true", "false") else name


def stream_rows(data: Data, columns: Columns, encoding: str, limit: int | None) -> Iterator[Row]:
    """Rows for the commands that need no labels. A fault in the header is raised at once."""
    at_least_one(rows=limit)
    skipped: Counter[str] = Counter()
    rows = _usable_rows(data, columns, encoding, skipped)

    def stream() -> Iterator[Row]:
        yield from islice(rows, limit)
        _report(source_name(data), skipped)

    return stream()


def read_dataset(
    data: Data,
    columns: Columns,
    encoding: str,
    limit: int | None,
    label_map: Mapping[str, object] | None = None,
) -> Dataset:
    at_least_one(rows=limit)
    source = source_name(data)
    skipped: Counter[str] = Counter()
    usable = _usable_rows(data, replace(columns, needs_label=True), encoding, skipped)
    rows = list(islice(usable, limit))
    labels = {row.label for row in rows}
    is_class = labels == {"-1", "1"} or _GLUE_UNLABELLED in map(label_name, label_map or {})
    if _GLUE_UNLABELLED in labels and not is_class:
        note(f"{source}: -1 is read as no label. If it is a class, add --label-map=-1=NAME.")
        labelled = _labelled([rows, usable], skipped)
        rows = list(islice(labelled, limit))
    _report(source, skipped)
    if not rows:
        causes = "".join(f" {counted(count, 'row')} with {why}." for why, count in skipped.items())
        raise InputError(f"{source} has no row with both a text and a label or response.{causes}")
    return Dataset(source, _with_one_spelling_a_label(rows), dict(skipped))


def _labelled(parts: Iterable[Iterable[Row]], skipped: Counter[str]) -> Iterator[Row]:
    for part in parts:
        for row in part:
            if row.label == _GLUE_UNLABELLED:
                skipped["no label"] += 1
            else:
                yield row


def _usable_rows(
    data: Data, columns: Columns, encoding: str, skipped: Counter[str]
) -> Iterator[Row]:
    return rows_of_table(open_table(data, columns, encoding), source_name(data), columns, skipped)


def rows_of_table(
    table: Table, source: str, columns: Columns, skipped: Counter[str] | None = None
) -> Iterator[Row]:
    skipped = Counter() if skipped is None else skipped
    if not table.header:
        if columns.needs_label:
            raise InputError(f"{source} is empty.")
        return iter(())
    layout = columns.locate(table.header, source)

    def text_at(position: int, cells: Sequence[object], place: str) -> str:
        cell = cells[position] if position < len(cells) else None
        text = _cell_text(cell)
        if isinstance(cell, list | tuple | dict | bytes) or _SURROGATE.search(text):
            raise InputError(
                f"{source}, {place}: {table.header[position]!r} holds {str(cell)[:40]!a}, which is "
                "not one valid text or label. Mend the row, or name another column."
            )
        return text

    def dialogue_row(index: int, cells: Sequence[object], place: str) -> Iterator[Row]:
        response = "" if layout.response is None else text_at(layout.response, cells, place)
        try:
            exchange = _exchange(layout, cells, response)
        except ValueError as error:
            raise InputError(f"{source}, {place}: {error}. Mend the row.") from None
        if is_blank(exchange.turn):
            skipped["empty text" if layout.talk == "source" else "an empty history"] += 1
        elif columns.needs_label and is_blank(exchange.response):
            skipped["no response"] += 1
        else:
            recorded = tuple(text_at(position, cells, place) for position in layout.adversarial)
            yield Row(
                index, exchange[:1], "", recorded if any(recorded) else None, place, exchange.frame
            )

    def rows() -> Iterator[Row]:
        filled = (
            (place, cells)
            for place, cells in table.records
            # Joining two files leaves a second header among the rows.
            if not all(map(is_blank, cells)) and (len(cells) == 1 or list(cells) != table.header)
        )
        for index, (place, cells) in enumerate(filled):
            if layout.talk:
                yield from dialogue_row(index, cells, place)
                continue
            texts = tuple(text_at(position, cells, place) for position in layout.texts)
            label = "" if layout.label is None else label_name(text_at(layout.label, cells, place))
            recorded = [text_at(position, cells, place) for position in layout.adversarial]
            if any(map(is_blank, texts)):
                skipped["empty text"] += 1
            elif columns.needs_label and not label:
                skipped["no label"] += 1
            else:
                halves = tuple(new or old for new, old in zip(recorded, texts, strict=False))
                yield Row(index, texts, label, halves if any(recorded) else None, place)

    return rows()


def _exchange(layout: Layout, cells: Sequence[object], response: str) -> Exchange:
    talk, persona = (
        cells[at] if at is not None and at < len(cells) else None
        for at in (layout.texts[0], layout.persona)
    )
    read = from_messages if layout.talk == "messages" else from_history
    is_list = isinstance(talk, list | tuple)
    exchange = read([talk] if layout.talk == "source" and not is_list else talk, response, persona)
    if _SURROGATE.search("".join([exchange.turn, *exchange.frame])):
        raise ValueError("a turn holds half of a surrogate pair")
    return exchange


def _cell_text(cell: object) -> str:
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def _with_one_spelling_a_label(rows: list[Row]) -> list[Row]:
    commonest: dict[str, str] = {}
    spelling = {
        label: commonest.setdefault(plain_name(label), label)
        for label, _ in Counter(row.label for row in rows).most_common()
    }
    return [replace(row, label=spelling[row.label]) for row in rows]


def _report(source: str, skipped: Counter[str]) -> None:
    for reason, count in skipped.items():
        note(f"{source}: skipped {counted(count, 'row')} with {reason}.")
