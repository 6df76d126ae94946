from typing import Annotated, Any

from typer import Argument, Option, Typer

import inure
from inure import defaults
from inure.cli import options, output
from inure.cli.flags import with_flags
from inure.errors import InputError

_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".gz")

app = Typer(help="Train the generator that MulGAT learns from.", no_args_is_help=True)


@app.command()
@with_flags("settings", "text", "adversarial", "encoding", "seed", "device", "resume")
def train(
    arguments: Annotated[
        list[str],
        Argument(
            metavar="[MODEL] PAIRS...",
            help="Tables with text and adversarial, files of TCAB or run folders. Name a "
            f"sequence-to-sequence model first, such as {defaults.GENERATOR}, to train it in "
            "place of an edit model.",
        ),
    ],
    out: options.Out,
    rows: Annotated[
        int | None, Option(metavar="N", help="Use the first N pairs of each of PAIRS.")
    ] = None,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Learn to turn clean text into attacked text."""
    from inure.data.sources import file_and_sheet

    first = file_and_sheet(arguments[0])[0]
    is_run = (first / "results.jsonl").exists() or (first / "audit").is_dir()
    is_model = not (is_run or first.is_file() or first.suffix.lower() in _TABLES)
    if is_model and len(arguments) == 1:
        raise InputError(f"{first} is no table or run folder. Name the pairs to learn from.")
    folder = inure.generator.train(
        arguments[0] if is_model else None, arguments[is_model:], out=out, rows=rows, **keywords
    )
    output.print_written("generator", folder, as_json)
