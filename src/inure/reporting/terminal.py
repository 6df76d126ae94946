"""The verdict and its table, for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from inure.display import visible
from inure.reporting.comparison import Comparison, Figure
from inure.reporting.replies import COLUMNS, ReplyComparison

_REPLY_COLUMNS = 5


def print_comparison(comparison: Comparison | ReplyComparison) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(
        _accuracies(comparison) if isinstance(comparison, Comparison) else _replies(comparison)
    )
    console.print(visible(comparison.verdict()), style="bold")
    if isinstance(comparison, Comparison) and any(line.is_cumulative for line in comparison.lines):
        console.print("A line with + also counts what its family's earlier attacks broke.")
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


def _accuracies(comparison: Comparison) -> Table:
    is_single = len(comparison.runs) == 1
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("accuracy (95% interval)", no_wrap=True)
    for name in ["", "broken", "queries"] if is_single else comparison.runs:
        table.add_column(Text(visible(name)), justify="right")
    for line in comparison.lines:
        cells = [figure_text(figure) for figure in line.figures]
        if is_single and line.figures[0] and (attack := line.figures[0].attack):
            cells += [f"{attack.success_rate:.0%}", f"{attack.mean_queries:.1f}"]
        title = line.title if line.is_total else f"  {'+ ' * line.is_cumulative}{line.title}"
        table.add_row(title, *cells, style="bold" if line.is_total else None)
    table.add_row("always the commonest label", f"{comparison.majority:.1%}", style="dim")
    return table


def figure_text(figure: Figure | None) -> str:
    if figure is None:
        return "not run"
    if figure.is_untried:
        return "nothing tried"
    low, high = (round(100 * bound) for bound in figure.interval)
    return f"{figure.accuracy:.1%} ({low}-{high})"
