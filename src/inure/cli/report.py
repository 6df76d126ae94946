from typing import Annotated

from typer import Argument, Option

import inure
from inure.cli import options, output


def report(
    folders: Annotated[
        list[str], Argument(metavar="DIR...", help="Run folders or hardened folders.")
    ],
    out: Annotated[str, Option(metavar="FILE", help="The HTML page to write.")],
    as_json: options.Json = False,
) -> None:
    """Compare runs row by row on one page."""
    from inure.workflows.report import read_comparison

    page = inure.report(folders, out=out)
    comparison = read_comparison(folders)
    summaries = {name: run.summary.model_dump() for name, run in comparison.runs.items()}
    output.print_result(comparison, summaries, as_json, page)
