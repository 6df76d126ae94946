"""The commands that print a line for each row."""

from pathlib import Path
from typing import Any

import inure
from inure.cli.flags import TEXT_FLAGS, with_flags
from inure.cli.options import AnyModel, Unlabelled
from inure.cli.output import print_lines
from inure.progress import note

_OF_A_MODEL = ("guarded", "threshold", "api", "headers", "device")
_HTTP = "For a URL, such as http.timeout=10. Repeatable."


@with_flags(
    *(*TEXT_FLAGS, *_OF_A_MODEL, "keep"),
    settings=_HTTP,
    evade="The label that flags a text.",
    labels="Names for a multi-label model's outputs.",
)
def predict(model: AnyModel, data: Unlabelled, **keywords: Any) -> None:
    """Print a label and its score for each text."""
    print_lines(inure.predict(model, data, **keywords))


@with_flags(
    *(*TEXT_FLAGS, *_OF_A_MODEL, "keep"),
    settings=_HTTP,
    evade="Without a guard: the label to look for.",
    out="A new folder for the lines and a page about them.",
)
def scan(
    model: AnyModel, data: Unlabelled, out: str | None, guarded: str | None, **keywords: Any
) -> None:
    """Print the rows of a log that only a disguise or padding got past the model."""
    from inure.results.run import REPORT

    print_lines(inure.scan(model, data, out=out, model=guarded, **keywords), are_stored=bool(out))
    if out:
        note(f"Report: {Path(out, REPORT)}")


@with_flags(*TEXT_FLAGS, "edits", "generator", "rate", "graph", "keep", "label", "seed", "device")
def perturb(data: Unlabelled, **keywords: Any) -> None:
    """Print a disguised copy of each text. Needs no victim."""
    print_lines(inure.perturb(data, **keywords))


@with_flags(
    *(*TEXT_FLAGS, "pairs", "graph", "keep", "device"),
    guarded="A hardened or guarded folder, or a Chinese masked language model.",
    language="Read every text in this language, such as de.",
)
def restore(data: Unlabelled, guarded: str | None, **keywords: Any) -> None:
    """Print each text with its disguises undone."""
    print_lines(inure.restore(data, model=guarded, **keywords))
