from typing import Annotated, Any

from typer import Option

import inure
from inure.cli import options
from inure.cli.flags import with_flags

Limits = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A limit, such as max_texts=64. Repeatable."),
]


@with_flags("threshold", "api", "headers", "device", settings=Limits)
def serve(
    model: options.AnyModel,
    guarded: options.Guarded = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="0.0.0.0 opens it to other machines.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any free one.")] = 8000,
    workers: Annotated[
        int, Option(metavar="N", help="Processes, each with its own copy of the model.")
    ] = 1,
    shadow: Annotated[
        bool,
        Option("--shadow", help="Give the bare model's verdicts, and count the guard's changes."),
    ] = False,
    hide_scores: Annotated[
        bool | None,
        Option(
            "--hide-scores/--show-scores",
            help="Give callers labels alone. The default where other machines need no token.",
        ),
    ] = None,
    evade: Annotated[
        str | None, Option(metavar="LABEL", help="The label to flag, and that of --threshold.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="A,B", help="Names for a multi-label model's outputs.")
    ] = None,
    **keywords: Any,
) -> None:
    """Serve a model with its whole defence over HTTP.

    If INURE_TOKEN is set, callers must send it as a bearer token. /docs describes the routes.
    """
    inure.serve(
        model,
        model=guarded,
        host=host,
        port=port,
        workers=workers,
        shadow=shadow,
        hide_scores=hide_scores,
        evade=evade,
        labels=labels,
        **keywords,
    )
