from pathlib import Path
from typing import Annotated

from typer import Option

import inure
from inure.cli import options, output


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
    threshold: options.Threshold = None,
    keep: options.Keep = None,
    api: options.Api = None,
    header: options.Headers = None,
    settings: options.HttpSet = None,
    rows: options.Rows = None,
    text: options.Text = None,
    text_pair: options.TextPair = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Print the rows of a log that only a disguise or padding got past the model."""
    from inure.progress import note
    from inure.results.run import REPORT

    records = inure.scan(
        model,
        data,
        out=out,
        model=guarded,
        evade=evade,
        threshold=options.thresholds(threshold),
        keep=options.joined(keep),
        api=api,
        headers=header,
        settings=options.assignments("--set", settings),
        rows=rows,
        text=text,
        text_pair=text_pair,
        encoding=encoding,
        device=device,
    )
    output.print_lines(records, "Found", are_stored=bool(out))
    if out:
        note(f"Report: {Path(out, REPORT)}")
