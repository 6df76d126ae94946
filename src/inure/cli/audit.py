from pathlib import Path
from typing import Any

import inure
from inure.cli import options, output
from inure.cli.flags import required_out, take_gates, with_flags_of
from inure.workflows.options import AuditOptions


@with_flags_of(AuditOptions)
def audit(
    model: options.AnyModel,
    data: options.Labelled,
    out: options.OutUnlessDry = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Attack a model and report how it breaks."""
    from inure.results.run import REPORT
    from inure.workflows import audit as workflow

    gates = take_gates(keywords)
    if dry_run:
        output.print_cost(workflow.dry_run(AuditOptions(model, data, **keywords)), as_json)
        return
    out = required_out(out)
    result = inure.audit(model, data, out=out, **keywords)
    comparison = workflow.compare({"model": result})
    output.print_result(comparison, result.summary, as_json, Path(out, REPORT))
    output.enforce(gates, result)
