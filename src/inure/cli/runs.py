"""The commands that attack a model, and those that read their runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import inure
from inure.cli import output
from inure.cli.flags import TEXT_FLAGS, with_flags
from inure.cli.options import AnyModel, Json, Labelled, Out
from inure.errors import InputError

if TYPE_CHECKING:
    from inure.workflows.gates import Gates

_GATES = ("fail_under", "min_recall", "max_false_positive_rate", "baseline")
_OF_A_RUN = (
    *("attacks", "suite", "evade", "threshold", "false_positive_rate", "labels", "max_queries"),
    *("settings", "graph", "label_map", "label", "adversarial", "seed", "device", "resume"),
    *TEXT_FLAGS,
    *_GATES,
)
_OF_A_BLACK_BOX = ("out", "dry_run", "api", "headers", "prompt")


@with_flags("seed", "device", out="A new or empty folder. Default: inure-demo.")
def demo(as_json: Json = False, **keywords: Any) -> None:
    """Guard a small spam filter on a bundled sample, and audit it before and after."""
    output.print_hardening(inure.demo(**keywords), as_json)


@with_flags(*_OF_A_RUN, *_OF_A_BLACK_BOX, "target", "response", "guarded")
def audit(
    model: AnyModel, data: Labelled, dry_run: bool, as_json: Json = False, **keywords: Any
) -> None:
    """Attack a model and report how it breaks."""
    from inure.workflows import audit as workflow
    from inure.workflows.options import AuditOptions

    gates = _take_gates(keywords, needs_out=not dry_run)
    if dry_run:
        output.print_cost(workflow.dry_run(AuditOptions(model, data, **keywords)), as_json)
        return
    result = inure.audit(model, data, **keywords)
    output.print_audit(result, Path(keywords["out"]), as_json)
    output.enforce(gates, result)


@with_flags(
    *_OF_A_RUN, *_OF_A_BLACK_BOX, "eval", "eval_rows", "added_false_positive_rate", "language"
)
def guard(
    model: AnyModel, data: Labelled, dry_run: bool, as_json: Json = False, **keywords: Any
) -> None:
    """Defend a filter without training it, and audit it before and after."""
    from inure.workflows import guard as workflow
    from inure.workflows.options import GuardOptions

    gates = _take_gates(keywords, needs_out=not dry_run)
    if dry_run:
        output.print_cost(workflow.dry_run(GuardOptions(model, data, **keywords)), as_json)
        return
    result = inure.guard(model, data, **keywords)
    output.print_hardening(result, as_json)
    output.enforce(gates, result.after)


@with_flags(*_OF_A_RUN, "eval", "eval_rows", "target", "response", "method")
def harden(
    model: Annotated[str, Argument(metavar="MODEL", help="A hub name or a folder.")],
    data: Labelled,
    out: Out,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Train a model that breaks less, and audit it before and after."""
    gates = _take_gates(keywords, needs_out=False)
    result = inure.harden(model, data, out=out, **keywords)
    output.print_hardening(result, as_json)
    output.enforce(gates, result.after)


def _take_gates(keywords: dict[str, Any], needs_out: bool) -> "Gates":
    """Take the gates out of `keywords`, and check the usage before any long work."""
    from inure.workflows.gates import Gates

    gates = Gates(**{name: keywords.pop(name) for name in _GATES})
    gates.check_usage(keywords["evade"] is not None, bool(keywords["labels"]))
    if needs_out and keywords["out"] is None:
        raise InputError("Missing option '--out'. Name a new or empty folder with it.")
    return gates


def report(
    folders: Annotated[
        list[str], Argument(metavar="DIR...", help="Run folders or hardened folders.")
    ],
    out: Annotated[str, Option(metavar="FILE", help="The HTML page to write.")],
    as_json: Json = False,
) -> None:
    """Compare runs row by row on one page."""
    from inure.workflows.report import read_comparison

    page = inure.report(folders, out=out)
    comparison = read_comparison(folders)
    summaries = {name: run.summary.model_dump() for name, run in comparison.runs.items()}
    output.print_result(comparison, summaries, as_json, page)


def rescore(
    run: Annotated[str, Argument(metavar="RUN", help="A run folder. It stays as it is.")],
    reject: Annotated[
        list[str],
        Option(metavar="IDS", help="Examples' ids with commas, or a file of them. Repeatable."),
    ],
    out: Out,
    as_json: Json = False,
) -> None:
    """Work out a run's figures again, without the examples that lost their meaning."""
    output.print_audit(inure.rescore(run, reject=reject, out=out), Path(out), as_json)
