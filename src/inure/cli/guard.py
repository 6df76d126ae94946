from typing import Any

import inure
from inure.cli import options, output
from inure.cli.flags import required_out, take_gates, with_flags_of
from inure.workflows.options import GuardOptions


@with_flags_of(GuardOptions)
def guard(
    model: options.AnyModel,
    data: options.Labelled,
    out: options.OutUnlessDry = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Defend a filter without training it, and audit it before and after."""
    from inure.workflows import guard as workflow

    gates = take_gates(keywords)
    if dry_run:
        output.print_cost(workflow.dry_run(GuardOptions(model, data, out="", **keywords)), as_json)
        return
    result = inure.guard(model, data, out=required_out(out), **keywords)
    output.print_hardening(result, as_json)
    output.enforce(gates, result.after)
