from typing import Annotated, Any

from typer import Option

import inure
from inure.cli import options, output
from inure.cli.flags import TEXT_FLAGS, with_flags


@with_flags(*TEXT_FLAGS, "graph", "keep", "device")
def restore(
    data: options.Unlabelled,
    model: Annotated[
        str | None,
        Option(
            "--model",
            metavar="MODEL",
            help="A hardened or guarded folder, or a Chinese masked language model.",
        ),
    ] = None,
    language: Annotated[
        str | None,
        Option("--language", metavar="NAME", help="Read every text in this language, such as de."),
    ] = None,
    pairs: Annotated[
        str | None,
        Option("--pairs", metavar="FILE", help="Clean texts with disguised copies, to learn from."),
    ] = None,
    **keywords: Any,
) -> None:
    """Print each text with its disguises undone."""
    records = inure.restore(data, model=model, language=language, pairs=pairs, **keywords)
    output.print_lines(records, "Restoring")
