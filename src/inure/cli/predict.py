from typing import Annotated, Any

from typer import Option

import inure
from inure.cli import options, output
from inure.cli.flags import TEXT_FLAGS, with_flags


@with_flags(
    *TEXT_FLAGS,
    "threshold",
    "keep",
    "guarded",
    "api",
    "headers",
    "device",
    settings=options.HttpSet,
)
def predict(
    model: options.AnyModel,
    data: options.Unlabelled,
    evade: Annotated[
        str | None, Option(metavar="LABEL", help="The label that flags a text.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="A,B", help="Names for a multi-label model's outputs.")
    ] = None,
    **keywords: Any,
) -> None:
    """Print a label and its score for each text."""
    records = inure.predict(model, data, evade=evade, labels=labels, **keywords)
    output.print_lines(records, "Predicting")
