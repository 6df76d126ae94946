from typing import Annotated, Any

from typer import Option

import inure
from inure import defaults
from inure.cli import options, output
from inure.cli.flags import TEXT_FLAGS, with_flags


@with_flags(*TEXT_FLAGS, "graph", "keep", "label", "seed", "device")
def perturb(
    data: options.Unlabelled,
    edit: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="An edit from `inure list`. Repeatable.",
            autocompletion=options.completing("edits"),
        ),
    ] = None,
    generator: Annotated[
        str | None, Option(metavar="DIR", help="Sample from this generator, and use no --edit.")
    ] = None,
    rate: Annotated[
        float, Option(metavar="X", help="The share of the words to edit.")
    ] = defaults.PERTURB_RATE,
    **keywords: Any,
) -> None:
    """Print a disguised copy of each text. Needs no victim."""
    records = inure.perturb(data, edit, generator=generator, rate=rate, **keywords)
    output.print_lines(records, "Disguising")
