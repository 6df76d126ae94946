from typing import Annotated

from typer import Option

import inure
from inure.cli import options, output


def predict(
    model: options.AnyModel,
    data: options.Unlabelled,
    evade: Annotated[
        str | None, Option(metavar="LABEL", help="The label that flags a text.")
    ] = None,
    threshold: options.Threshold = None,
    labels: Annotated[
        str | None, Option(metavar="A,B", help="Names for a multi-label model's outputs.")
    ] = None,
    keep: options.Keep = None,
    guarded: options.Guarded = None,
    api: options.Api = None,
    header: options.Headers = None,
    settings: options.HttpSet = None,
    rows: options.Rows = None,
    text: options.Text = None,
    text_pair: options.TextPair = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Print a label and its score for each text."""
    records = inure.predict(
        model,
        data,
        evade=evade,
        threshold=options.thresholds(threshold),
        labels=labels,
        keep=options.joined(keep),
        guarded=guarded,
        api=api,
        headers=header,
        settings=options.assignments("--set", settings),
        rows=rows,
        text=text,
        text_pair=text_pair,
        encoding=encoding,
        device=device,
    )
    output.print_lines(records, "Predicting")
