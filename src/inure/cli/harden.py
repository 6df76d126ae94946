from typing import Any

import inure
from inure.cli import options, output
from inure.cli.flags import take_gates, with_flags_of
from inure.workflows.options import HardenOptions


@with_flags_of(HardenOptions)
def harden(
    model: options.Model,
    data: options.Labelled,
    out: options.Out,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Train a model that breaks less, and audit it before and after."""
    gates = take_gates(keywords)
    result = inure.harden(model, data, out=out, **keywords)
    output.print_hardening(result, as_json)
    output.enforce(gates, result.after)
