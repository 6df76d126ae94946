"""The usable rows of a table, one at a time."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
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
from inure.data.table import Cells, Formula, Record, Table, is_blank
from inure.errors import InputError
from inure.progress import note, stream_progress
from inure.settings import at_least_one
from inure.text.escaping import counted
from inure.text.spans import Texts

_SURROGATE = re.compile("[\ud800-\udfff]")
_LISTS, _NO_TEXT = (list, tuple), (list, tuple, dict, bytes)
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
    return _spelt(_cell_text(cell).strip())


@lru_cache(maxsize=1024)
def _spelt(name: str) -> str:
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
    rows = rows_of_table(open_table(data, columns, encoding), source_name(data), columns, skipped)

    def stream() -> Iterator[Row]:
        yield from islice(rows, limit)
        report_skipped(source_name(data), skipped)

    return stream()


def every_row(
    data: Data, columns: Columns, encoding: str, limit: int | None, task: str = "Reading"
) -> Iterator[Row]:
    """Blank rows too, so that an output of a line a row stays aligned with its input.

    While they are being taken, a note now and then says how far `task` has come.
    """
    at_least_one(rows=limit)
    table = open_table(data, columns, encoding)
    rows = islice(rows_of_table(table, source_name(data), columns, keeps_blanks=True), limit)

    def stream() -> Iterator[Row]:
        total = min(filter(None, (limit, table.rough_length)), default=None)
        advance, uncounted = stream_progress(task, total), 0
        for row in rows:
            is_latest, uncounted = table.must_wait(), uncounted + 1
            yield replace(row, is_latest=True) if is_latest else row
            if not is_latest:  # Nobody waits for a live log.
                advance(uncounted)
                uncounted = 0

    return stream()


def rows_of_table(
    table: Table,
    source: str,
    columns: Columns,
    skipped: Counter[str] | None = None,
    keeps_blanks: bool = False,
) -> Iterator[Row]:
    if not table.header:
        if columns.needs_label:
            raise InputError(f"{source} is empty.")
        return iter(())
    reader = _RowReader(table.header, source, columns, keeps_blanks)
    return reader.rows(table.records, Counter() if skipped is None else skipped)


class _RowReader:
    """Its `cells` are a record's, filled up to the header's width."""

    def __init__(
        self, header: list[str], source: str, columns: Columns, keeps_blanks: bool
    ) -> None:
        self._header, self._source, self._columns = header, source, columns
        self._layout, self._keeps_blanks = columns.locate(header, source), keeps_blanks
        self._place = ""

    def rows(self, records: Iterator[Record], skipped: Counter[str]) -> Iterator[Row]:
        header, index = self._header, 0
        read = self._dialogue if self._layout.talk else self._plain
        for self._place, given in records:
            cells = [*given, *[None] * (len(header) - len(given))]
            # Joining two files leaves a second header among the rows.
            is_header = cells == header and len(cells) > 1
            if is_header or (not self._keeps_blanks and all(map(is_blank, cells))):
                continue
            row, index = read(index, cells), index + 1
            if isinstance(row, Row):
                yield row
            else:
                skipped[row] += 1

    def _plain(self, index: int, cells: Cells) -> Row | str:
        """The row, or why it is skipped."""
        layout, turns = self._layout, self._turns(cells)
        texts = (joined_turns(turns),) if turns else self._texts(cells, layout.texts)
        label, recorded = self._label(cells), self._texts(cells, layout.adversarial)
        marks = self._marks(cells) if self._columns.labels else ()
        if marks:
            label = joined_labels(compress(self._columns.labels, marks)) * (set(marks) != {None})
        if not self._keeps_blanks and any(map(is_blank, texts)):
            return "empty text"
        if self._columns.needs_label and not label:
            return "no label"
        attacked = None
        if any(recorded):
            attacked = tuple(new or old for new, old in zip(recorded, texts, strict=False))
        kept = self._kept(cells)
        return Row(index, texts, label, attacked, self._place, marks=marks, kept=kept, turns=turns)

    def _dialogue(self, index: int, cells: Cells) -> Row | str:
        layout, needs_label = self._layout, self._columns.needs_label
        response = "" if layout.response is None else self._text(cells, layout.response)
        turns, place, kept = (
            () if needs_label else self._turns(cells),
            self._place,
            self._kept(cells),
        )
        try:
            exchange = _exchange(layout, cells, response)
        except ValueError as error:
            if not turns:
                raise InputError(f"{self._source}, {place}: {error}. Mend the row.") from None
            # Only a filter reads tools' turns and messages with images.
            return Row(index, (joined_turns(turns),), place=place, kept=kept, turns=turns)
        if layout.talk == "history" and not needs_label:
            turns = exchange.users_turns
        self._check_length(max(map(len, (exchange.turn, *exchange.context))))
        if is_blank(exchange.turn) and not self._keeps_blanks:
            return "empty text" if layout.talk == "source" else "an empty history"
        if needs_label and is_blank(exchange.response):
            return "no response"
        recorded = self._texts(cells, layout.adversarial)
        attacked = recorded if any(recorded) else None
        return Row(
            index, exchange[:1], "", attacked, place, exchange.context, (), kept, turns=turns
        )

    def _texts(self, cells: Cells, positions: Sequence[int]) -> Texts:
        return tuple([self._text(cells, at) for at in positions]) if positions else ()

    def _text(self, cells: Cells, at: int) -> str:
        cell = cells[at]
        return self._checked(cell if isinstance(cell, str) else _joined(cell), at)

    def _checked(self, cell: object, at: int) -> str:
        text = cell if type(cell) is str else _cell_text(cell)
        self._check_length(len(text))
        if isinstance(cell, _NO_TEXT) or (not text.isascii() and _SURROGATE.search(text)):
            raise self._invalid(cell, at, "Mend the row, or name another column.")
        return text

    def _label(self, cells: Cells) -> str:
        if (at := self._layout.label) is None or isinstance(cell := cells[at], Formula):
            return ""
        if isinstance(cell, _LISTS) and len(cell) < 2:  # As doccano saves a label, or none.
            cell = next(iter(cell), None)
        if isinstance(cell, _NO_TEXT) and not (self._columns.needs_label or self._columns.label):
            return ""
        if isinstance(cell, _LISTS):
            raise self._invalid(cell, at, "Keep one, or name them all with --labels.")
        return _spelt(self._checked(cell, at).strip())

    def _marks(self, cells: Cells) -> tuple[bool | None, ...]:
        labels = self._columns.labels
        if (at := self._layout.listing) is None:
            return tuple(self._mark(cells, position) for position in self._layout.labels)
        if (cell := cells[at]) is None:
            return (None,) * len(labels)
        if not isinstance(cell, _LISTS):
            raise InputError(
                f"{self._source} has no column {labels[0]!r}, and at {self._place} "
                f"{self._header[at]!r} is no list of labels. Give --labels the names of columns."
            )
        own = {plain_name(label_name(label)) for label in cell}
        return tuple(plain_name(label) in own for label in labels)

    def _mark(self, cells: Cells, at: int) -> bool | None:
        if (name := label_name(self._text(cells, at)).lower()) not in _MARKS:
            raise InputError(
                f"{self._source}, {self._place}: {self._header[at]!r} holds {name[:40]!r}. A "
                "column of --labels holds 1, 0, or nothing where the answer is unknown."
            )
        return _MARKS[name]

    def _kept(self, cells: Cells) -> tuple[object, ...]:
        return tuple(map(cells.__getitem__, self._layout.kept))

    def _turns(self, cells: Cells) -> Texts:
        if not (self._layout.has_messages and are_messages(cell := cells[self._layout.texts[0]])):
            return ()
        turns = untrusted_turns(cell) or [""]
        self._check_length(sum(map(len, turns)))
        return tuple(_SURROGATE.sub("\ufffd", turn) for turn in turns)

    def _check_length(self, length: int) -> None:
        if length > limits.LONGEST_TEXT:
            raise limits.too_long(f"{self._source}, {self._place}: a text", limits.LONGEST_TEXT)

    def _invalid(self, cell: object, at: int, remedy: str) -> InputError:
        return InputError(
            f"{self._source}, {self._place}: {self._header[at]!r} holds {str(cell)[:40]!a}, which "
            f"is not one valid text or label. {remedy}"
        )


def _exchange(layout: Layout, cells: Cells, response: str) -> Exchange:
    talk, persona = (None if at is None else cells[at] for at in (layout.texts[0], layout.persona))
    read = from_messages if layout.talk == "messages" else from_history
    is_list = isinstance(talk, _LISTS)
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


def _cell_text(cell: object) -> str:
    return "" if cell is None or (isinstance(cell, float) and math.isnan(cell)) else str(cell)


def report_skipped(source: str, skipped: Counter[str]) -> None:
    for reason, count in skipped.items():
        note(f"{source}: skipped {counted(count, 'row')} with {reason}.")
