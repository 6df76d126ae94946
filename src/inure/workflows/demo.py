"""`inure.demo`."""

import os
from importlib import resources
from itertools import count
from pathlib import Path

from inure.progress import note
from inure.workflows.harden import harden
from inure.workflows.hardening import Hardening

SAMPLE = resources.files("inure.data") / "sample" / "messages.tsv"
_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_AUDITED_ROWS = 100


def demo(
    *, out: str | os.PathLike[str] | None = None, seed: int = 0, device: str | None = None
) -> Hardening:
    """Train a spam filter on the bundled sample, harden it, and audit it before and after.

    Without `out`, the folder is the first free one of inure-demo, inure-demo-2 and so on.
    """
    folders = (Path("inure-demo" + f"-{number}" * (number > 1)) for number in count(1))
    out = out or next(folder for folder in folders if not folder.exists())
    note(f"Hardening a spam filter: {_MODEL} on a bundled, model-labelled sample of messages.")
    with resources.as_file(SAMPLE) as sample:
        return harden(_MODEL, sample, out=out, eval_rows=_AUDITED_ROWS, seed=seed, device=device)
