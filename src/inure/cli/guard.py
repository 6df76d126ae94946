from typing import Any

import inure
from inure.cli import options, output
from inure.cli.flags import take_gates, with_flags_of
from inure.workflows.options import GuardOptions


@with_flags_of(GuardOptions)
def guard(
    model: options.AnyModel,
    data: options.Labelled,
    out: options.Out,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Defend a filter without training it, and audit it before and after."""
    gates = take_gates(keywords)
    result = inure.guard(model, data, out=out, **keywords)
    output.print_hardening(result, as_json)
    output.enforce(gates, result.after)
