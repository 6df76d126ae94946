from typing import Annotated, Any

from typer import Argument, Option

import inure
from inure.cli import options, output
from inure.cli.flags import TEXT_FLAGS, with_flags


@with_flags(
    *TEXT_FLAGS,
    "eval",
    "evade",
    "labels",
    "attacks",
    "suite",
    "eval_rows",
    "max_queries",
    "settings",
    "label_map",
    "label",
    "seed",
)
def export(
    model: Annotated[
        str, Argument(metavar="DIR", help="A transformers classifier: plain, hardened or guarded.")
    ],
    out: options.Out,
    guarded: Annotated[
        str | None, Option("--model", metavar="MODEL", help="A guard's model, if it has moved.")
    ] = None,
    quantize: Annotated[
        bool, Option("--quantize", help="Store int8 weights; calibrate and audit again.")
    ] = False,
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="Rows for --quantize. Default: DIR's audited rows."),
    ] = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Write a model and its defence as a folder that needs no torch."""
    from inure.reporting.terminal import print_comparison
    from inure.workflows.audit import compare

    result = inure.export(model, out=out, model=guarded, quantize=quantize, data=data, **keywords)
    audits = {name: one for name in ("before", "after") if (one := getattr(result, name))}
    if as_json:
        own = {"model": str(result.folder), "largest_difference": result.largest_difference}
        output.print_json(own | {name: one.summary for name, one in audits.items()})
        return
    if audits:
        print_comparison(compare(audits))
    output.print_written("model", result.folder, as_json)
