from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import inure
from inure.cli import options, output


def rescore(
    run: Annotated[str, Argument(metavar="RUN", help="A run folder. It stays as it is.")],
    reject: Annotated[
        list[str],
        Option(metavar="IDS", help="Examples' ids with commas, or a file of them. Repeatable."),
    ],
    out: options.Out,
    as_json: options.Json = False,
) -> None:
    """Work out a run's figures again, without the examples that lost their meaning."""
    from inure.results.run import REPORT
    from inure.workflows.audit import compare

    result = inure.rescore(run, reject=reject, out=out)
    output.print_result(compare({"model": result}), result.summary, as_json, Path(out, REPORT))
