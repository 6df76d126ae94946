"""`inure.report`."""

import os
from collections.abc import Sequence
from pathlib import Path

from inure.errors import InputError
from inure.progress import never_silent
from inure.reporting.page import GENERATOR_TAG, AnyComparison, compare_runs, write_page
from inure.results.run import read_run

Location = str | os.PathLike[str]


@never_silent("comparing the runs")
def report(runs: Location | Sequence[Location], *, out: Location) -> Path:
    """Write one page that compares run folders, and return its path.

    A hardened folder stands for its audits. `out` may replace an earlier report, and no other file.
    """
    path = Path(out).expanduser()
    if path.exists() and not (path.is_file() and GENERATOR_TAG.encode() in path.read_bytes()[:500]):
        raise InputError(f"{path} exists and is not an inure report. Give --out a new file name.")
    comparison = read_comparison([runs] if isinstance(runs, str | os.PathLike) else runs)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_page(comparison, path)
    return path


def read_comparison(locations: Sequence[Location]) -> AnyComparison:
    folders: list[Path] = []
    for folder in (Path(location).expanduser().resolve() for location in locations):
        audits = [folder / "audit" / name for name in ("before", "after", "transformers")]
        folders += [audit for audit in audits if audit.exists()] or [folder]
    if not folders:
        raise InputError("Name at least one run folder.")
    # Each run is named by what sets its path apart from the others.
    common = Path(os.path.commonpath([folder.parent for folder in folders]))
    return compare_runs(
        {folder.relative_to(common).as_posix(): read_run(folder) for folder in folders}
    )
