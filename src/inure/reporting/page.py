"""The HTML report: one file, no script, nothing fetched."""

from itertools import islice
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from inure.attacks import ATTACKS
from inure.auditing.run import Result
from inure.display import HIDDEN, code_point, counted
from inure.folders import write_text
from inure.reporting import breakdown
from inure.reporting.comparison import Comparison, describe_p

GENERATOR_TAG = '<meta name="generator" content="inure">'
_LONGEST_UNEDITED_STRETCH = 240
_ROWS_LISTED = 1000


def write_page(comparison: Comparison, path: Path) -> None:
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
    page = environment.get_template("report.html").render(
        comparison=comparison,
        runs=comparison.runs,
        names=list(comparison.runs),
        breakdown=breakdown,
        rows=list(islice(breakdown.row_by_row(comparison), _ROWS_LISTED)),
        about={name: ATTACKS.summary(name) for name in ATTACKS.names()},
        generator_tag=Markup(GENERATOR_TAG),
    )
    write_text(path, page)


def _shown(text: str) -> Markup:
    """Escaped, with each invisible character as a small badge."""
    badge = '<span class="hidden-character">{}</span>'
    return Markup(HIDDEN.sub(lambda match: badge.format(code_point(match[0])), str(escape(text))))


def _marked(result: Result) -> Markup:
    halves = []
    for field in (field for field in ("text", "text_pair") if field in result):
        text, position, html = result[field], 0, Markup()
        for edit in (edit for edit in result["edits"] if edit["field"] == field):
            unusual = dict.fromkeys(code_point(c) for c in edit["replacement"] if not c.isascii())
            html += _shown(_shortened(text[position : edit["start"]]))
            html += Markup('<del>{}</del><ins title="{}">{}</ins>').format(
                _shown(edit["original"]), " ".join(unusual), _shown(edit["replacement"])
            )
            position = edit["end"]
        halves.append(
            Markup('<p dir="auto">{}{}</p>').format(html, _shown(_shortened(text[position:])))
        )
    return Markup().join(halves)


def _shortened(text: str) -> str:
    half = _LONGEST_UNEDITED_STRETCH // 2
    return text if len(text) <= _LONGEST_UNEDITED_STRETCH else f"{text[:half]} … {text[-half:]}"
