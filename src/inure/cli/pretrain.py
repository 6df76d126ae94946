from typing import Annotated

from typer import Argument, Option

import inure
from inure import defaults
from inure.cli import options, output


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
    rows: options.Rows = None,
    settings: options.Set = None,
    graph: options.Graph = None,
    text: options.Text = None,
    text_pair: options.TextPair = None,
    encoding: options.Encoding = "utf-8",
    seed: options.Seed = 0,
    device: options.Device = None,
    resume: options.Resume = False,
    as_json: options.Json = False,
) -> None:
    """Pre-train a model on unlabelled text, for `harden` with the same --method."""
    folder = inure.pretrain(
        model,
        corpus,
        out=out,
        method=method,
        rows=rows,
        settings=options.assignments("--set", settings),
        graph=graph,
        text=text,
        text_pair=text_pair,
        encoding=encoding,
        seed=seed,
        device=device,
        resume=resume,
    )
    output.print_written("model", folder, as_json)
