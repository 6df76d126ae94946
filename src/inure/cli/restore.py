from typing import Annotated

from typer import Option

import inure
from inure.cli import options, output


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
    graph: options.Graph = None,
    keep: options.Keep = None,
    rows: options.Rows = None,
    text: options.Text = None,
    text_pair: options.TextPair = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = None,
) -> None:
    """Print each text with its disguises undone."""
    records = inure.restore(
        data,
        model=model,
        language=language,
        pairs=pairs,
        graph=graph,
        device=device,
        keep=options.joined(keep),
        rows=rows,
        text=text,
        text_pair=text_pair,
        encoding=encoding,
    )
    output.print_lines(records, "Restoring")
