"""The HTML report: one file, no script, nothing fetched."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import islice
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from inure.attacks import ATTACKS
from inure.errors import InputError
from inure.folders import write_text
from inure.reporting import breakdown, tables
from inure.reporting.commands import Commands
from inure.reporting.comparison import Comparison, describe_p
from inure.reporting.curve import curves_of
from inure.reporting.exact import guarantees
from inure.reporting.families import FAMILY_TITLES
from inure.reporting.filters import FilterComparison, is_filter
from inure.reporting.guard import guard_reports
from inure.reporting.labels import by_label
from inure.reporting.next_steps import next_steps
from inure.reporting.replies import COLUMNS, ReplyComparison
from inure.reporting.verdict import verdict_of
from inure.results.lines import Line
from inure.results.run import AnyRun
from inure.results.summary import ReplySummary
from inure.text.escaping import HIDDEN, code_point, counted

GENERATOR_TAG = '<meta name="generator" content="inure">'
_LONGEST_UNEDITED_STRETCH = 240
_ROWS_LISTED, _EXAMPLES_LISTED = 1000, 600
_CODE_POINTS_NAMED = 24
_LINE_BREAKS = re.compile(r"\n+")


AnyComparison = Comparison | ReplyComparison


def compare_runs(runs: Mapping[str, AnyRun]) -> AnyComparison:
    tasks = {isinstance(run.summary, ReplySummary) for run in runs.values()}
    if len(tasks) > 1:
        raise InputError(f"Of {' and '.join(runs)}, some audit labels and some replies.")
    if tasks.pop():
        return ReplyComparison(runs)
    return FilterComparison(runs) if is_filter(next(iter(runs.values()))) else Comparison(runs)


def write_page(comparison: AnyComparison, path: Path) -> None:
    if isinstance(comparison, ReplyComparison):
        render("replies.html", path, **_of_runs(comparison), columns=COLUMNS)
    else:
        rows = list(islice(breakdown.row_by_row(comparison), _ROWS_LISTED))
        render(
            "report.html",
            path,
            **_of_runs(comparison),
            breakdown=breakdown,
            rows=rows,
            listed=_EXAMPLES_LISTED,
            is_filter=isinstance(comparison, FilterComparison),
            curves=curves_of(comparison),
            family_titles=FAMILY_TITLES,
            guarantees=list(guarantees(comparison)),
            label_results=list(by_label(comparison)),
            guards=list(guard_reports(comparison)),
            tables=tables,
            steps=next_steps(comparison),
            rescoring={name: Commands(run).rescore() for name, run in comparison.runs.items()},
        )


def _of_runs(comparison: AnyComparison) -> dict[str, object]:
    return {
        "comparison": comparison,
        "verdict": verdict_of(comparison),
        "runs": comparison.runs,
        "names": list(comparison.runs),
        "is_single": len(comparison.runs) == 1,
        "about": {name: ATTACKS.summary(name) for name in ATTACKS.names()},
    }


def render(template: str, path: Path, **values: object) -> None:
    page = _environment().get_template(template)
    write_text(path, page.render(generator_tag=Markup(GENERATOR_TAG), **values))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("inure.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        shown=_shown,
        shortened=_shortened,
        marked=_marked,
        counted=counted,
        p_value=describe_p,
        percent=lambda share, digits=1: f"{share:.{digits}%}",
    )
    return environment


def _shown(text: str) -> Markup:
    """Escaped, with each invisible character as a small badge."""
    badge = '<span class="hidden-character">{}</span>'
    return Markup(HIDDEN.sub(lambda match: badge.format(code_point(match[0])), str(escape(text))))


def _marked(result: Line) -> Markup:
    halves = []
    for field, text in (("text", result.text), ("text_pair", result.text_pair)):
        if text is None:
            continue
        position, html = 0, Markup()
        for edit in (edit for edit in result.edits if edit.field == field):
            unusual = dict.fromkeys(code_point(c) for c in edit.replacement if not c.isascii())
            html += _shown(_shortened(text[position : edit.start]))
            html += Markup('<del>{}</del><ins title="{}">{}</ins>').format(
                _shown(_shortened(edit.original)),
                " ".join(islice(unusual, _CODE_POINTS_NAMED)),
                _shown(_shortened(_LINE_BREAKS.sub(" ↵ ", edit.replacement))),
            )
            position = edit.end
        halves.append(
            Markup('<p dir="auto">{}{}</p>').format(html, _shown(_shortened(text[position:])))
        )
    return Markup().join(halves)


def _shortened(text: str) -> str:
    half = _LONGEST_UNEDITED_STRETCH // 2
    return text if len(text) <= _LONGEST_UNEDITED_STRETCH else f"{text[:half]} … {text[-half:]}"
