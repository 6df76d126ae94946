"""The verdict and its table, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from inure.reporting import tables
from inure.reporting.comparison import Comparison
from inure.reporting.next_steps import next_steps
from inure.reporting.replies import COLUMNS, ReplyComparison
from inure.reporting.verdict import verdict_of
from inure.text.escaping import visible

_REPLY_COLUMNS = 5
_COLOURS = {"safe": "green", "not safe": "red", "not shown": "yellow"}


def print_comparison(comparison: Comparison | ReplyComparison) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    verdict = verdict_of(comparison)
    console.print(visible(verdict.headline), style=f"bold {_COLOURS[verdict.level]}")
    console.print(visible(verdict.reason))
    if isinstance(comparison, ReplyComparison):
        console.print(_replies(comparison))
        console.print(visible(comparison.findings()))
        _print_warnings(console, comparison)
        return
    steps = next_steps(comparison)
    console.print(f"What to do: {visible(steps[0].action)} The command is at the end.\n")
    for rows in tables.tables_of(comparison):
        console.print(_table(rows), "")
    for remark in (comparison.findings(), *tables.remarks_on(comparison)):
        console.print(visible(remark))
    _print_warnings(console, comparison)
    for step in steps:
        console.print("\n" + visible(f"Next: {step.cause} {step.action} {step.blanks}".rstrip()))
        console.print(f"  {step.command}", style="bold", soft_wrap=True)


def _print_warnings(console: Console, comparison: Comparison | ReplyComparison) -> None:
    for flag in comparison.flags():
        console.print(f"Warning: {visible(flag)}", style="yellow", soft_wrap=True)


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
