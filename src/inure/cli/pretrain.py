from typing import Annotated, Any

from typer import Argument, Option

import inure
from inure import defaults
from inure.cli import options, output
from inure.cli.flags import TEXT_FLAGS, with_flags


@with_flags(*TEXT_FLAGS, "settings", "graph", "seed", "device", "resume")
def pretrain(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A masked language model; for change, a Chinese one.")
    ],
    corpus: Annotated[
        str,
        Argument(
            metavar="CORPUS", help="One text a line, a table of texts, or - for standard input."
        ),
    ],
    out: options.Out,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help=f"change, mlm or se. Default: {defaults.OBJECTIVE}."),
    ] = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Pre-train a model on unlabelled text, for `harden` with the same --method."""
    folder = inure.pretrain(model, corpus, out=out, method=method, **keywords)
    output.print_written("model", folder, as_json)
