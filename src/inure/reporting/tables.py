"""The tables and remarks that the terminal and the model card share, as plain text."""

from typing import NamedTuple

from inure.reporting.comparison import Comparison, Figure
from inure.reporting.exact import guarantees
from inure.reporting.families import FAMILY_TITLES, Survival
from inure.reporting.filters import FilterComparison
from inure.reporting.guard import GuardReport, guard_reports
from inure.reporting.labels import by_label
from inure.text.escaping import markdown_table, markdown_text

_TIMES = ("before", "after")
ABOUT_TRIES = (
    "A try is one retyping by someone who sees only the verdict. The worst case takes all attacks, "
    "which also read scores."
)
ABOUT_EACH_ATTACK = "--set each_attack=true gives each attack's own figure."


class TableRow(NamedTuple):
    cells: list[str]
    is_total: bool = False


def tables_of(comparison: Comparison) -> list[list[TableRow]]:
    """The first row of each is its head."""
    found = [table for guard in guard_reports(comparison) for table in _of_guard(guard)]
    found += [table(comparison) for table in (_by_tries, _by_family, _by_attack, _by_label)]
    return [table for table in found if len(table) > 1]


def remarks_on(comparison: Comparison) -> list[str]:
    remarks = list(guarantees(comparison))
    for guard in guard_reports(comparison):
        remarks.append("No text put before or after a certified catch can make it pass.")
        remarks += ["The other honest text is model-written or generated."] * bool(guard.honest)
        remarks += [guard.bounds] * bool(guard.bounds)
    remarks += [ABOUT_TRIES] * bool(comparison.tries())
    if any(line.is_cumulative for line in comparison.lines):
        remarks.append(f"A line with + also counts what earlier attacks broke. {ABOUT_EACH_ATTACK}")
    if comparison.has_ranges:
        remarks.append("“Up to” adds the undecided rows: untried, or with a rejected example.")
    majority = f"Always giving the commonest label scores {comparison.majority:.1%}."
    if isinstance(comparison, FilterComparison):
        decisions = {name: comparison.decision(name) for name in comparison.runs}
        if len(distinct := set(decisions.values())) == 1:
            remarks.append(f"A text is flagged {distinct.pop()}.")
        else:
            remarks += [
                f"{_when(name)}, a text is flagged {rule}." for name, rule in decisions.items()
            ]
        majority = f"{clean_accuracies(comparison)} {majority}"
    return [*remarks, majority]


def clean_accuracies(comparison: Comparison) -> str:
    shares = (
        f"{run.summary.clean_accuracy:.1%}"
        + (f" {name}" if name in _TIMES else f" in “{name}”") * (len(comparison.runs) > 1)
        for name, run in comparison.runs.items()
    )
    return f"Clean accuracy is {' and '.join(shares)}."


def _when(name: str) -> str:
    return name.capitalize() if name in _TIMES else f"In “{name}”"


def markdown_of(comparison: Comparison) -> list[str]:
    """The sections of a model card."""
    tables = (markdown_table([row.cells for row in table]) for table in tables_of(comparison))
    return [*tables, markdown_text(" ".join(remarks_on(comparison)))]


def figure_text(figure: Figure | None, digits: int = 0, missing: str = "not run") -> str:
    if figure is None:
        return missing
    if figure.is_untried:
        return "nothing tried"
    low, high = (f"{100 * bound:.{digits}f}" for bound in figure.interval)
    at_most = f", up to {figure.at_most:.0%}" if figure.undecided else ""
    return f"{figure.share:.1%} ({low}-{high}){at_most}"


def _of_guard(guard: GuardReport) -> list[list[TableRow]]:
    main = [[title, figure] for title, (figure, _) in guard.headlines.items()]
    kinds = [[kind, f"{own.count} of {own.rows}"] for kind, own in guard.honest.items()]
    return [
        [TableRow([guard.title, ""]), *(TableRow(cells, True) for cells in main)],
        [TableRow(["other honest text", "flags added"]), *map(TableRow, kinds)],
    ]


def _by_attack(comparison: Comparison) -> list[TableRow]:
    is_single = len(comparison.runs) == 1
    columns = ["", "rows broken", "queries a row"] if is_single else list(comparison.runs)
    rows = [TableRow([f"{comparison.measure} (95% interval)", *columns])]
    for line in comparison.lines:
        cells = [figure_text(figure) for figure in line.figures]
        first = line.figures[0]
        if is_single and first and first.attack and not first.is_untried:
            cells += [f"{first.attack.success_rate:.0%}", f"{first.attack.mean_queries:.1f}"]
        title = line.title if line.is_total else f"  {'+ ' * line.is_cumulative}{line.title}"
        rows.append(TableRow([title, *cells], line.is_total))
    if isinstance(comparison, FilterComparison) and comparison.false_positives:
        rates = [figure_text(figure, 1) for figure in comparison.false_positives]
        rows.append(TableRow(["false positives", *rates], True))
    return [row._replace(cells=(row.cells + [""] * 2)[: len(columns) + 1]) for row in rows]


def _successes(comparison: Comparison) -> str:
    return "clean catches" if isinstance(comparison, FilterComparison) else "clean right answers"


def _by_tries(comparison: Comparison) -> list[TableRow]:
    columns = [""] if len(comparison.runs) == 1 else list(comparison.runs)
    return [TableRow([f"{_successes(comparison)} that survive", *columns])] + [
        TableRow([title, *(f"{n.count} of {n.rows} ({n.count / n.rows:.0%})" for n in found)])
        for title, found in comparison.tries().items()
    ]


def _by_family(comparison: Comparison) -> list[TableRow]:
    columns, gap = ([""], " ") if len(comparison.runs) == 1 else (list(comparison.runs), "\n")
    return [TableRow([f"{_successes(comparison)} under", *columns])] + [
        TableRow([FAMILY_TITLES[family], *(_survival_text(one, gap) for one in found)])
        for family, found in comparison.survivals.items()
    ]


def _survival_text(found: Survival, gap: str) -> str:
    if not found.is_measured:
        return found.verdict
    doubts = f",\n{found.doubts}" if found.doubts else ""
    return f"{found.verdict}:{gap}{found.held} of {found.rows} survive ({found.share:.0%}){doubts}"


def _by_label(comparison: Comparison) -> list[TableRow]:
    is_single = len(comparison.runs) == 1
    head = ["label", "rows", "false positives", "clean recall", "under attack"]
    return [TableRow(head)] + [
        TableRow(
            [
                one.label if is_single else f"{one.label}, {one.run}",
                str(one.rows),
                figure_text(one.false_positives, 1, "no rows"),
                figure_text(one.clean, missing="no rows"),
                figure_text(one.robust, missing="not attacked"),
            ]
        )
        for one in by_label(comparison)
    ]
