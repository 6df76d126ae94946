"""The usable rows of a table, one at a time."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from typing import Any

from inure.data import limits
from inure.data.columns import Columns, Layout, plain_name
from inure.data.dialogues import (
    Exchange,
    are_messages,
    from_history,
    from_messages,
    joined_turns,
    untrusted_turns,
)
from inure.data.sources import Data, open_table, source_name
from inure.data.table import Formula, Table, is_blank
from inure.errors import InputError
from inure.progress import note
from inure.settings import at_least_one
from inure.text.escaping import counted
from inure.text.spans import Texts

_SURROGATE = re.compile("[\ud800-\udfff]")
WHOLE_NUMBER = re.compile(r"\+?(-?\d{1,9})(?:[.,]0*)?")
_AS_NUMPY_SAVES_IT = re.compile(r"-?\d(?:\.\d*)?[eE]\+0?\d")
_MARKS: dict[str, bool | None] = {
    **dict.fromkeys(("1", "true", "yes"), True),
    **dict.fromkeys(("0", "false", "no"), False),
    **dict.fromkeys(("", "nan", "na", "n/a", "#n/a", "null", "-1"), None),
}


@dataclass(frozen=True, slots=True)
class Row:
    index: int
    texts: Texts
    label: str = ""
    adversarial: Texts | None = None
    place: str = ""
    context: Texts = ()
    """In a dialogue, `texts` is the last user turn and this is the rest of its `Exchange`."""
    marks: tuple[bool | None, ...] = ()
    """For each of --labels, whether the row has it. None is unknown."""
    kept: tuple[object, ...] = ()
    """Its cells in the columns of --keep."""
    is_latest: bool = False
    """Whether the next row has yet to come, as from a live log."""
    turns: Texts = ()
    """Of a conversation, the turns that a filter scores. Without `context`, `texts` joins them."""

    @property
    def input(self) -> Texts:
        return self.texts + self.context

    def by_turn(self) -> list["Row"]:
        """The row itself, or for a conversation a row for each of its turns."""
        return [replace(self, texts=(turn,), turns=()) for turn in self.turns] or [self]


def label_name(cell: object) -> str:
    """One spelling for 1, 1.0 and " 1 ", and for true and TRUE."""
    name = _cell_text(cell).strip()
    if _AS_NUMPY_SAVES_IT.fullmatch(name) and float(name).is_integer():
        return str(int(float(name)))
    if number := WHOLE_NUMBER.fullmatch(name):
        return str(int(number[1]))
    return name.lower() if name.lower() in ("true", "false") else name


def joined_labels(names: Iterable[str]) -> str:
    """One name for the labels of a multi-label row."""
    return ",".join(names) or "none"


def stream_rows(data: Data, columns: Columns, encoding: str, limit: int | None) -> Iterator[Row]:
    """Rows for the commands that need no labels. A fault in the header is raised at once."""
    at_least_one(rows=limit)
    skipped: Counter[str] = Counter()
    rows = usable_rows(data, columns, encoding, skipped)

    def stream() -> Iterator[Row]:
        yield from islice(rows, limit)
        report_skipped(source_name(data), skipped)

    return stream()


def every_row(data: Data, columns: Columns, encoding: str, limit: int | None) -> Iterator[Row]:
    """Blank rows too, so that an output of a line a row stays aligned with its input."""
    at_least_one(rows=limit)
    table = open_table(data, columns, encoding)
    rows = islice(rows_of_table(table, source_name(data), columns, keeps_blanks=True), limit)
    return (replace(row, is_latest=True) if table.must_wait() else row for row in rows)


def usable_rows(
    data: Data, columns: Columns, encoding: str, skipped: Counter[str]
) -> Iterator[Row]:
    return rows_of_table(open_table(data, columns, encoding), source_name(data), columns, skipped)


def rows_of_table(
    table: Table,
    source: str,
    columns: Columns,
    skipped: Counter[str] | None = None,
    keeps_blanks: bool = False,
) -> Iterator[Row]:
    skipped = Counter() if skipped is None else skipped
    if not table.header:
        if columns.needs_label:
            raise InputError(f"{source} is empty.")
        return iter(())
    layout = columns.locate(table.header, source)

    def text_at(position: int, cells: Sequence[object], place: str) -> str:
        return as_text(_joined(cells[position]) if position < len(cells) else None, position, place)

    def as_text(cell: object, position: int, place: str) -> str:
        text = _cell_text(cell)
        _check_length([text], source, place)
        if isinstance(cell, list | tuple | dict | bytes) or _SURROGATE.search(text):
            raise InputError(
                f"{source}, {place}: {table.header[position]!r} holds {str(cell)[:40]!a}, which is "
                "not one valid text or label. Mend the row, or name another column."
            )
        return text

    def label_at(position: int | None, cells: Sequence[object], place: str) -> str:
        if position is None or position >= len(cells) or isinstance(cells[position], Formula):
            return ""
        cell = cells[position]
        if isinstance(cell, list | tuple) and len(cell) < 2:  # As doccano saves a label, or none.
            cell = next(iter(cell), None)
        is_wanted = columns.needs_label or columns.label
        if not is_wanted and isinstance(cell, list | tuple | dict | bytes):
            return ""
        if isinstance(cell, list | tuple):
            raise InputError(
                f"{source}, {place}: {table.header[position]!r} holds {str(cell)[:40]!a}, which is "
                "not one valid text or label. Keep one, or name them all with --labels."
            )
        return label_name(as_text(cell, position, place))

    def mark_at(position: int, cells: Sequence[object], place: str) -> bool | None:
        name = label_name(text_at(position, cells, place)).lower()
        if name not in _MARKS:
            raise InputError(
                f"{source}, {place}: {table.header[position]!r} holds {name[:40]!r}. A column of "
                "--labels holds 1, 0, or nothing where the answer is unknown."
            )
        return _MARKS[name]

    def marks_of(cells: Sequence[object], place: str) -> tuple[bool | None, ...]:
        if (at := layout.listing) is None:
            return tuple(mark_at(position, cells, place) for position in layout.labels)
        if (cell := cells[at] if at < len(cells) else None) is None:
            return (None,) * len(columns.labels)
        if not isinstance(cell, list | tuple):
            raise InputError(
                f"{source} has no column {columns.labels[0]!r}, and at {place} "
                f"{table.header[at]!r} is no list of labels. Give --labels the names of columns."
            )
        own = {plain_name(label_name(label)) for label in cell}
        return tuple(plain_name(label) in own for label in columns.labels)

    def kept_of(cells: Sequence[object]) -> tuple[object, ...]:
        return tuple(cells[at] if at < len(cells) else None for at in layout.kept)

    def turns_in(cells: Sequence[object], place: str) -> Texts:
        cell = cells[layout.texts[0]] if layout.texts[0] < len(cells) else None
        if not (layout.has_messages and are_messages(cell)):
            return ()
        turns = tuple(untrusted_turns(cell)) or ("",)
        _check_length(["".join(turns)], source, place)
        return tuple(_SURROGATE.sub("\ufffd", turn) for turn in turns)

    def dialogue_row(index: int, cells: Sequence[object], place: str) -> Iterator[Row]:
        response = "" if layout.response is None else text_at(layout.response, cells, place)
        turns = () if columns.needs_label else turns_in(cells, place)
        try:
            exchange = _exchange(layout, cells, response)
        except ValueError as error:
            if not turns:
                raise InputError(f"{source}, {place}: {error}. Mend the row.") from None
            # Only a filter reads tools' turns and messages with images.
            yield Row(index, (joined_turns(turns),), place=place, kept=kept_of(cells), turns=turns)
            return
        if layout.talk == "history" and not columns.needs_label:
            turns = exchange.users_turns
        _check_length([exchange.turn, *exchange.context], source, place)
        if is_blank(exchange.turn) and not keeps_blanks:
            skipped["empty text" if layout.talk == "source" else "an empty history"] += 1
        elif columns.needs_label and is_blank(exchange.response):
            skipped["no response"] += 1
        else:
            recorded = tuple(text_at(position, cells, place) for position in layout.adversarial)
            attacked = recorded if any(recorded) else None
            context, kept = exchange.context, kept_of(cells)
            yield Row(index, exchange[:1], "", attacked, place, context, kept=kept, turns=turns)

    def rows() -> Iterator[Row]:
        filled = (
            (place, cells)
            for place, cells in table.records
            # Joining two files leaves a second header among the rows.
            if (keeps_blanks or not all(map(is_blank, cells)))
            and (len(cells) == 1 or list(cells) != table.header)
        )
        for index, (place, cells) in enumerate(filled):
            if layout.talk:
                yield from dialogue_row(index, cells, place)
                continue
            if turns := turns_in(cells, place):
                texts: Texts = (joined_turns(turns),)
            else:
                texts = tuple(text_at(position, cells, place) for position in layout.texts)
            label = label_at(layout.label, cells, place)
            recorded = [text_at(position, cells, place) for position in layout.adversarial]
            marks = marks_of(cells, place)
            if marks:
                label = joined_labels(compress(columns.labels, marks)) * (set(marks) != {None})
            if any(map(is_blank, texts)) and not keeps_blanks:
                skipped["empty text"] += 1
            elif columns.needs_label and not label:
                skipped["no label"] += 1
            else:
                segment_texts = tuple(new or old for new, old in zip(recorded, texts, strict=False))
                attacked = segment_texts if any(recorded) else None
                kept = kept_of(cells)
                yield Row(index, texts, label, attacked, place, marks=marks, kept=kept, turns=turns)

    return rows()


def _exchange(layout: Layout, cells: Sequence[object], response: str) -> Exchange:
    talk, persona = (
        cells[at] if at is not None and at < len(cells) else None
        for at in (layout.texts[0], layout.persona)
    )
    read = from_messages if layout.talk == "messages" else from_history
    is_list = isinstance(talk, list | tuple)
    exchange = read([talk] if layout.talk == "source" and not is_list else talk, response, persona)
    if _SURROGATE.search("".join([exchange.turn, *exchange.context])):
        raise ValueError("a turn holds half of a surrogate pair")
    return exchange


def _joined(cell: object) -> object:
    """Telegram saves a text with any formatting as runs: ["Go to ", {"type": …, "text": …}]."""
    if not isinstance(cell, list) or (cell and not any(isinstance(run, dict) for run in cell)):
        return cell
    runs: list[Any] = [
        run.get("text") if isinstance(run, dict) and "type" in run else run for run in cell
    ]
    return "".join(runs) if all(isinstance(run, str) for run in runs) else cell


def _check_length(texts: Sequence[str], source: str, place: str) -> None:
    if max(map(len, texts)) > limits.LONGEST_TEXT:
        raise limits.too_long(f"{source}, {place}: a text", limits.LONGEST_TEXT)


def _cell_text(cell: object) -> str:
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def report_skipped(source: str, skipped: Counter[str]) -> None:
    for reason, count in skipped.items():
        note(f"{source}: skipped {counted(count, 'row')} with {reason}.")
