from typing import Annotated

from typer import Option

import inure
from inure import defaults
from inure.cli import options, output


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
    graph: options.Graph = None,
    keep: options.Keep = None,
    rows: options.Rows = None,
    text: options.Text = None,
    text_pair: options.TextPair = None,
    label: options.Label = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Print a disguised copy of each text. Needs no victim."""
    records = inure.perturb(
        data,
        edit,
        generator=generator,
        rate=rate,
        graph=graph,
        keep=options.joined(keep),
        rows=rows,
        text=text,
        text_pair=text_pair,
        label=label,
        encoding=encoding,
        seed=seed,
        device=device,
    )
    output.print_lines(records, "Disguising")
