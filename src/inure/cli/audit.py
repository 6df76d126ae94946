from pathlib import Path
from typing import Annotated, Any

from typer import Option

import inure
from inure.cli import options, output
from inure.cli.flags import take_gates, with_flags_of
from inure.errors import InputError
from inure.workflows.options import AuditOptions


@with_flags_of(AuditOptions)
def audit(
    model: options.AnyModel,
    data: options.Labelled,
    out: Annotated[
        str | None, Option(metavar="DIR", help="A new or empty folder to write to.")
    ] = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Attack a model and report how it breaks."""
    from inure.results.run import REPORT
    from inure.workflows import audit as workflow

    gates = take_gates(keywords)
    if dry_run:
        cost = workflow.dry_run(AuditOptions(model, data, out=out, **keywords))
        output.print_json(cost.summary()) if as_json else print(cost)
        return
    if out is None:  # Only the library can audit without writing a folder.
        raise InputError("Missing option '--out'. Name a new or empty folder with it.")
    result = inure.audit(model, data, out=out, **keywords)
    comparison = workflow.compare({"model": result})
    output.print_result(comparison, result.summary, as_json, Path(out, REPORT))
    output.enforce(gates, result)
