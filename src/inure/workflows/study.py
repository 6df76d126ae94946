"""`inure.study`."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inure.auditing.plan import RULES
from inure.errors import InputError, first_line
from inure.folders import check_free, claim
from inure.progress import duration, never_silent, note
from inure.studying import output
from inure.studying.file import Cell, read_study
from inure.studying.tables import Measure, tables_of
from inure.workflows.study_cells import CellRunner


@dataclass(frozen=True)
class Study:
    """`records` holds the lines of `results.csv`; after a dry run, each cell's `seconds`."""

    folder: Path | None
    records: list[dict[str, Any]] = field(repr=False)
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


@never_silent("running the study")
def study(
    file: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str] | None = None,
    data: str | os.PathLike[str] | None = None,
    preset: str | None = None,
    settings: Mapping[str, object] | None = None,
    dry_run: bool = False,
    device: str | None = None,
) -> Study:
    """Run a study file's grid into the folder `out`, and write its tables there.

    Finished cells are skipped, so the same call resumes. A cell that fails is listed in the tables.
    """
    path = Path(file).expanduser()
    design = read_study(path, preset)
    if out is None and not dry_run:
        raise InputError("Name the study's folder with --out, or add --dry-run.")
    folder = Path(out or "study").expanduser()
    runner = CellRunner(
        design, folder, path.parent, Path(data).expanduser() if data else None, device
    )
    cells = list(design.cells(settings or {}))
    if dry_run:
        return _forecast(cells, runner)
    check_free(folder, resume=True)
    finished = list(map(runner.is_finished, cells))
    # Cells that were counted under other rules are still read, but no new one may join them.
    rules = {} if all(finished) else {"rules": RULES}
    with claim(folder, {"command": "study", **rules}, resume=True):
        outcomes: list[tuple[Cell, dict[str, Measure] | str]] = []
        started, ran, new = time.monotonic(), 0, finished.count(False)
        for number, (cell, is_finished) in enumerate(zip(cells, finished, strict=True), 1):
            note(f"Cell {number} of {len(cells)}: {cell.title}{': finished' * is_finished}")
            try:
                if not is_finished:
                    if ran:
                        left = (time.monotonic() - started) * (new - ran) / ran
                        note(f"At this pace the study has about {duration(left)} left.")
                    ran += 1
                    runner.run(cell)
                outcomes.append((cell, runner.measures(cell)))
            except OSError:  # A full disk would fail every later cell too.
                raise
            except Exception as error:
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                outcomes.append((cell, kind + first_line(error)))
                note(f"Warning: {cell.title} failed: {kind}{error}")
            output.write_tables(design.title, tables_of(outcomes), folder)
    if all(isinstance(outcome, str) for _, outcome in outcomes):
        raise InputError(f"Every cell failed. The first: {outcomes[0][1]}")
    tables = tables_of(outcomes)
    return Study(folder, list(output.records(tables)), output.markdown(design.title, tables))


def _forecast(cells: list[Cell], runner: CellRunner) -> Study:
    seconds = [0 if runner.is_finished(cell) else round(runner.forecast(cell)) for cell in cells]
    records = [
        {"cell": cell.title, "seconds": own} for cell, own in zip(cells, seconds, strict=True)
    ]
    lines = [f"{duration(own):>9}  {c.title}" for c, own in zip(cells, seconds, strict=True)]
    total = (
        f"About {duration(sum(seconds))} for {len(cells)} cells on this machine, which "
        "may be off by a factor of two. Generators, generating and pre-training steps come on top."
    )
    return Study(None, records, "\n".join([*lines, total]) + "\n")
