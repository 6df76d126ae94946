"""The verdict and its table, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from inure.reporting import tables
from inure.reporting.comparison import Comparison
from inure.reporting.next_steps import next_steps
from inure.reporting.replies import COLUMNS, ReplyComparison
from inure.text.escaping import visible

_REPLY_COLUMNS = 5


def print_comparison(comparison: Comparison | ReplyComparison) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    of_labels = comparison if isinstance(comparison, Comparison) else None
    if isinstance(comparison, ReplyComparison):
        console.print(_replies(comparison))
    for rows in tables.tables_of(of_labels) if of_labels else ():
        console.print(_table(rows), "")
    console.print(visible(comparison.verdict()), style="bold")
    for remark in tables.remarks_on(of_labels) if of_labels else ():
        console.print(visible(remark))
    for flag in comparison.flags():
        console.print(f"Warning: {visible(flag)}", style="yellow", soft_wrap=True)
    for step in next_steps(of_labels) if of_labels else ():
        console.print(f"\nNext: {visible(step.reason)}")
        console.print(f"  {step.command}", style="bold", soft_wrap=True)


def _replies(comparison: ReplyComparison) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("(95% interval)")
    for column in COLUMNS[:_REPLY_COLUMNS]:
        table.add_column(column, justify="right")
    for title, name, cells in comparison.lines():
        own = title if len(comparison.runs) == 1 else f"{title}, {visible(name)}"
        table.add_row(Text(own), *cells[:_REPLY_COLUMNS])
    return table


def _table(rows: list[tables.TableRow]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    (title, *columns), *_ = rows[0]
    table.add_column(Text(visible(title)), overflow="fold")
    for column in columns:
        table.add_column(Text(visible(column)), justify="right", overflow="fold")
    for cells, is_total in rows[1:]:
        table.add_row(*(Text(visible(cell)) for cell in cells), style="bold" if is_total else None)
    return table
