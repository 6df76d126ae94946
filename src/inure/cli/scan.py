from pathlib import Path
from typing import Annotated, Any

from typer import Option

import inure
from inure.cli import options, output
from inure.cli.flags import TEXT_FLAGS, with_flags


@with_flags(*TEXT_FLAGS, "threshold", "keep", "api", "headers", "device", settings=options.HttpSet)
def scan(
    model: options.AnyModel,
    data: options.Unlabelled,
    out: Annotated[
        str | None, Option(metavar="DIR", help="A new folder for the lines and a page about them.")
    ] = None,
    guarded: options.Guarded = None,
    evade: Annotated[
        str | None, Option(metavar="LABEL", help="Without a guard: the label to look for.")
    ] = None,
    **keywords: Any,
) -> None:
    """Print the rows of a log that only a disguise or padding got past the model."""
    from inure.progress import note
    from inure.results.run import REPORT

    records = inure.scan(model, data, out=out, model=guarded, evade=evade, **keywords)
    output.print_lines(records, "Found", are_stored=bool(out))
    if out:
        note(f"Report: {Path(out, REPORT)}")
