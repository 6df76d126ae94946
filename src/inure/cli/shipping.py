"""The commands that take a model to production."""

from typing import Annotated, Any

from typer import Argument, Option

import inure
from inure.cli import output
from inure.cli.flags import TEXT_FLAGS, with_flags
from inure.cli.options import AnyModel, Json, Out


@with_flags(
    *("quantize", "eval", "evade", "labels", "attacks", "suite", "eval_rows"),
    *("max_queries", "settings", "label_map", "label", "seed", *TEXT_FLAGS),
    guarded="A guard's model, if it has moved.",
)
def export(
    model: Annotated[
        str, Argument(metavar="DIR", help="A transformers classifier: plain, hardened or guarded.")
    ],
    out: Out,
    guarded: str | None,
    data: Annotated[
        str | None,
        Option("--data", metavar="DATA", help="Rows for --quantize. Default: DIR's audited rows."),
    ] = None,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Write a model and its defence as a folder that needs no torch."""
    from inure.reporting.terminal import print_comparison
    from inure.workflows.audit import compare

    result = inure.export(model, out=out, model=guarded, data=data, **keywords)
    audits = {name: one for name in ("before", "after") if (one := getattr(result, name))}
    if as_json:
        own = {"model": str(result.folder), "largest_difference": result.largest_difference}
        output.print_json(own | {name: one.summary for name, one in audits.items()})
        return
    if audits:
        print_comparison(compare(audits))
    output.print_written("model", result.folder, as_json)


@with_flags(
    *("guarded", "host", "port", "workers", "shadow", "hide_scores", "threshold", "api"),
    *("headers", "device"),
    evade="The label to flag, and that of --threshold.",
    labels="Names for a multi-label model's outputs.",
    settings="A limit, such as max_texts=64. Repeatable.",
)
def serve(model: AnyModel, guarded: str | None, **keywords: Any) -> None:
    """Serve a model with its whole defence over HTTP.

    If INURE_TOKEN is set, callers must send it as a bearer token. /docs describes the routes.
    """
    inure.serve(model, model=guarded, **keywords)
