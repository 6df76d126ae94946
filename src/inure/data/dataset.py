"""Labelled rows, gathered in memory."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from inure.data.columns import Columns, plain_name
from inure.data.rows import WHOLE_NUMBER, Row, label_name, report_skipped, rows_of_table
from inure.data.sources import Data, open_table, source_name
from inure.errors import InputError
from inure.progress import note
from inure.seeds import fingerprint
from inure.settings import at_least_one
from inure.text.escaping import counted

_GLUE_UNLABELLED = "-1"
_NO_NUMBER = re.compile(r"nan|na|n/a|null|#[a-z/0]+[!?]?", re.IGNORECASE)
_TOTALS = ("total", "sum", "grand_total", "合计", "总计")


@dataclass(frozen=True)
class Dataset:
    source: str
    rows: list[Row]
    skipped: dict[str, int] = field(default_factory=dict)
    sampled_from: int | None = None
    label_columns: tuple[str, ...] = ()
    """Those of --labels, in the order of each row's marks."""
    numbered: tuple[str, ...] = ()
    """The labels that the source's numbers stand for, as in a `datasets.ClassLabel`."""

    @property
    def is_dialogue(self) -> bool:
        return bool(self.rows[0].context)

    @property
    def labels(self) -> list[str]:
        """Numbers in their order, then names in the alphabet's."""
        number_of = {label: at for at, label in enumerate(self.numbered)}
        return sorted(
            {row.label for row in self.rows},
            key=lambda label: (
                number_of.get(label, math.inf),
                int(label) if WHOLE_NUMBER.fullmatch(label) else math.inf,
                plain_name(label),
            ),
        )

    def with_label(self, label: object, label_map: Mapping[str, object] | None) -> list[Row]:
        """The rows that have it, under the data's name or the model's. Of several labels, any."""
        pairs = ((label_name(old), label_name(new)) for old, new in (label_map or {}).items())
        mapped = {plain_name(old): plain_name(new) for old, new in pairs}
        wanted = plain_name(label_name(label))
        names = {wanted, *(old for old, new in mapped.items() if new == wanted)}
        return [row for row in self.rows if any(row.marks) or plain_name(row.label) in names]

    def spread(self, count: int) -> "Dataset":
        """At most `count` rows from all over the file, which may be sorted by label."""
        return replace(self, rows=self.rows[:: math.ceil(len(self.rows) / count)])

    def fingerprint(self) -> str:
        return fingerprint(
            [(row.index, row.input, row.label, row.adversarial, *row.marks) for row in self.rows]
        )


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
    columns = replace(columns, needs_label=True)
    table = open_table(data, columns, encoding)
    usable = rows_of_table(table, source, columns, skipped)
    rows = list(islice(usable, limit))
    if blanks := _stand_ins_for_no_label({row.label for row in rows}, label_map):
        for blank in sorted(blanks):
            option = f"--label-map={blank}=NAME"
            note(f"{source}: {blank} is read as no label. If it is a class, add {option}.")
        rows = list(islice(_labelled([rows, usable], blanks, skipped), limit))
    if _ends_in_a_total(rows):
        rows, skipped["a total"] = rows[:-1], 1
    report_skipped(source, skipped)
    if not rows:
        causes = "".join(f" {counted(count, 'row')} with {why}." for why, count in skipped.items())
        raise InputError(f"{source} has no row with both a text and a label or response.{causes}")
    at = columns.locate(table.header, source).label
    names = (
        () if at is None else tuple(map(label_name, table.class_names.get(table.header[at], ())))
    )
    if len(set(map(plain_name, names))) < len(names) or not all(names):
        names = ()  # They would merge classes that the numbers keep apart.
    name_of = {str(number): name for number, name in enumerate(names)}
    rows = _with_one_spelling_a_label(_relabelled(rows, name_of))
    return Dataset(source, rows, dict(skipped), None, columns.labels, names)


def _stand_ins_for_no_label(labels: set[str], label_map: Mapping[str, object] | None) -> set[str]:
    """GLUE's -1, and among numbers, what R, pandas and spreadsheets write for a missing one."""
    missing = set(filter(_NO_NUMBER.fullmatch, labels))
    others = labels - missing
    blanks = missing if others and all(map(WHOLE_NUMBER.fullmatch, others)) else set()
    if others != {"-1", "1"}:
        blanks |= labels & {_GLUE_UNLABELLED}
    mapped = {plain_name(label_name(label)) for label in label_map or ()}
    return {blank for blank in blanks if plain_name(blank) not in mapped}


def _labelled(
    parts: Iterable[Iterable[Row]], blanks: set[str], skipped: Counter[str]
) -> Iterator[Row]:
    for row in chain(*parts):
        if row.label in blanks:
            skipped["no label"] += 1
        else:
            yield row


def _ends_in_a_total(rows: Sequence[Row]) -> bool:
    if len(rows) < 2 or plain_name(rows[-1].texts[0][:20]) not in _TOTALS:
        return False
    numbers = [int(row.label) for row in rows if WHOLE_NUMBER.fullmatch(row.label)]
    return len(numbers) == len(rows) and numbers[-1] == sum(numbers[:-1]) > max(numbers[:-1])


def _with_one_spelling_a_label(rows: list[Row]) -> list[Row]:
    commonest: dict[str, str] = {}
    spelling = {
        label: commonest.setdefault(plain_name(label), label)
        for label, _ in Counter(row.label for row in rows).most_common()
    }
    return _relabelled(rows, {old: new for old, new in spelling.items() if old != new})


def _relabelled(rows: list[Row], new: Mapping[str, str]) -> list[Row]:
    return [replace(row, label=new[row.label]) if row.label in new else row for row in rows]
