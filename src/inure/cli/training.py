"""The commands that pre-train a model and compare methods."""

from typing import Annotated, Any

from typer import Argument, Option

import inure
from inure import defaults
from inure.cli import output
from inure.cli.flags import TEXT_FLAGS, with_flags
from inure.cli.options import Json, Out
from inure.progress import note
from inure.text.escaping import visible


@with_flags(
    *(*TEXT_FLAGS, "settings", "graph", "seed", "device", "resume"),
    method=f"change, mlm or se. Default: {defaults.OBJECTIVE}.",
)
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
    out: Out,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Pre-train a model on unlabelled text, for `harden` with the same --method."""
    output.print_written("model", inure.pretrain(model, corpus, out=out, **keywords), as_json)


@with_flags(
    *("settings", "device", "preset"),
    out="A new folder, or this study's earlier one.",
    dry_run="Estimate the time, and run nothing.",
    resume="A study always resumes.",
)
def study(
    file: Annotated[str, Argument(metavar="FILE", help="A study file in TOML.")],
    resume: bool,
    data: Annotated[
        str | None, Option(metavar="DIR", help="Where its data files are. Default: beside FILE.")
    ] = None,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Compare methods over a grid of models, data and seeds."""
    from inure.studying.output import PAGE

    result = inure.study(file, data=data, **keywords)
    if as_json:
        output.print_json({"records": result.records})
    else:
        print(visible(str(result)), end="")
    if result.folder:
        note(f"Report: {result.folder / PAGE}")
