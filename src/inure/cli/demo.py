from typing import Annotated

from typer import Option

import inure
from inure.cli import options, output


def demo(
    out: Annotated[
        str | None, Option(metavar="DIR", help="A new or empty folder. Default: inure-demo.")
    ] = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    as_json: options.Json = False,
) -> None:
    """Guard a small spam filter on a bundled sample, and audit it before and after."""
    output.print_hardening(inure.demo(out=out, seed=seed, device=device), as_json)
