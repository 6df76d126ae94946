from typing import Annotated, Any

from typer import Argument, Option

import inure
from inure.cli import options, output
from inure.cli.flags import with_flags


@with_flags("settings", "device")
def study(
    file: Annotated[str, Argument(metavar="FILE", help="A study file in TOML.")],
    out: Annotated[
        str | None, Option(metavar="DIR", help="A new folder, or this study's earlier one.")
    ] = None,
    data: Annotated[
        str | None, Option(metavar="DIR", help="Where its data files are. Default: beside FILE.")
    ] = None,
    preset: Annotated[
        str | None, Option(metavar="NAME", help="One of the file's presets, such as small.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the time, and run nothing.")
    ] = False,
    resume: Annotated[bool, Option("--resume", help="A study always resumes.")] = False,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Compare methods over a grid of models, data and seeds."""
    from inure.progress import note
    from inure.studying.output import PAGE
    from inure.text.escaping import visible

    result = inure.study(file, out=out, data=data, preset=preset, dry_run=dry_run, **keywords)
    if as_json:
        output.print_json({"records": result.records})
    else:
        print(visible(str(result)), end="")
    if result.folder:
        note(f"Report: {result.folder / PAGE}")
