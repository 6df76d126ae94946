"""A study's tables as Markdown, CSV and a page."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from inure.folders import write_text
from inure.reporting.page import render
from inure.studying.tables import CLEAN, ROBUST, Entry, Table
from inure.text.escaping import counted, markdown_table, markdown_text, spreadsheet_text

MARKDOWN, CSV, PAGE = "results.md", "results.csv", "report.html"
_LEGEND = (
    "Shares are in percent: the mean over seeds, ± their standard deviation, and in brackets the "
    "95% interval for the rows. A star marks a difference from plain at p < 0.05, by a paired sign "
    "test with Holm's correction. Cost is the training time as a multiple of plain's. In a table "
    "with a recall, each attack's figure is the recall under that attack."
)
_FIELDS = ("data", "model", "method", "seeds", "measure", "mean", "spread", "low", "high")
_FIELDS_AFTER = ("rows", "majority", "p_value", "cost", "error")


def write_tables(title: str, tables: Sequence[Table], folder: Path) -> None:
    write_text(folder / MARKDOWN, markdown(title, tables))
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, (*_FIELDS, *_FIELDS_AFTER))
    writer.writeheader()
    for record in records(tables):
        writer.writerow(
            {k: spreadsheet_text(v) if isinstance(v, str) else v for k, v in record.items()}
        )
    write_text(folder / CSV, sheet.getvalue())
    values = {"title": title, "tables": tables, "legend": _LEGEND, "grid": grid, "points": _points}
    render("study.html", folder / PAGE, **values)


def markdown(title: str, tables: Sequence[Table]) -> str:
    parts = [f"# {markdown_text(title)}", _LEGEND]
    for table in tables:
        parts += [
            f"## {markdown_text(f'{table.data}, {table.model}')}",
            markdown_table(grid(table)),
        ]
        parts += [
            markdown_text(f"{line.method} failed: {error}")
            for line in table.lines
            for error in line.errors
        ]
    return "\n\n".join(parts) + "\n"


def grid(table: Table) -> list[list[str]]:
    columns = table.columns
    rows = [["method", "seeds", *columns, "cost"]]
    for line in table.lines:
        cells = [_text(line.entries[one]) if one in line.entries else "" for one in columns]
        seeds = f"{line.seeds}" + f", {len(line.errors)} failed" * bool(line.errors)
        rows.append([line.method, seeds, *cells, "" if line.cost is None else f"{line.cost:.1f}"])
    facts = list(map(table.facts, columns))
    if any(one.majority for one in facts):
        majorities = [f"{100 * one.majority:.1f}" if one.majority else "" for one in facts]
        rows.append(["majority line", "", *majorities, ""])
    return [*rows, ["of", "", *(counted(one.rows, "row") if one.rows else "" for one in facts), ""]]


def records(tables: Sequence[Table]) -> Iterator[dict[str, Any]]:
    for table in tables:
        for line in table.lines:
            names = dict(
                zip(_FIELDS, (table.data, table.model, line.method, line.seeds), strict=False)
            )
            for measure, entry in line.entries.items():
                low, high = entry.interval or (None, None)
                yield names | {
                    **{"measure": measure, "mean": entry.mean, "spread": entry.spread},
                    **{"low": low, "high": high, "rows": entry.rows, "majority": entry.majority},
                    **{"p_value": entry.p_value, "cost": line.cost},
                }
            yield from (names | {"error": error} for error in line.errors)


def _text(entry: Entry) -> str:
    scale = 100 if entry.rows else 1
    text = f"{scale * entry.mean:.1f}"
    text += "" if entry.spread is None else f" ±{scale * entry.spread:.1f}"
    if entry.interval and entry.rows:
        text += f" ({100 * entry.interval[0]:.0f}–{100 * entry.interval[1]:.0f})"
    elif entry.interval:
        text += " ({:.1f} to {:.1f})".format(*entry.interval)
    return text + " ★" * (entry.p_value is not None and entry.p_value < 0.05)


def _points(table: Table) -> list[tuple[str, float, float]]:
    """Each method's clean and robust figure, in percent."""
    clean, scale = (CLEAN, 100) if CLEAN in table.columns else ("clean METEOR", 1)
    return [
        (line.method, scale * line.entries[clean].mean, 100 * line.entries[ROBUST].mean)
        for line in table.lines
        if ROBUST in line.entries
    ]
