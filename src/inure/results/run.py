"""A finished audit, and the folder that stores one."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from inure import processes
from inure.errors import InputError, first_line
from inure.folders import read_json, write_text
from inure.results.lines import LabelLine, Line, ReplyLine, as_line
from inure.results.summary import LabelSummary, ReplySummary, Summary, as_summary
from inure.text.escaping import to_json

FORMAT = 3
SUMMARY, RESULTS, REPORT = "summary.json", "results.jsonl", "report.html"
_SHARE = "results-{}.jsonl"

AnySummary = TypeVar("AnySummary", bound=Summary, covariant=True)
AnyLine = TypeVar("AnyLine", bound=Line)


@dataclass(frozen=True)
class Run(Generic[AnySummary, AnyLine]):
    summary: AnySummary
    results: list[AnyLine]
    folder: Path | None = None


LabelRun = Run[LabelSummary, LabelLine]
ReplyRun = Run[ReplySummary, ReplyLine]
AnyRun = Run[Any, Any]


def read_run(folder: Path) -> AnyRun:
    if not (folder / SUMMARY).exists():
        is_unfinished = (folder / RESULTS).exists()
        cause = "is unfinished: repeat its command with --resume" if is_unfinished else ""
        raise InputError(f"{folder} {cause or f'is not a run folder: it has no {SUMMARY}'}.")
    try:
        summary = as_summary(read_json(folder / SUMMARY, FORMAT))
    except ValidationError as error:
        raise InputError(f"{folder / SUMMARY} is damaged: {first_line(error)}.") from None
    run: AnyRun = Run(summary, read_results(folder), folder)
    if len(run.results) != summary.rows * len(summary.attacks):
        raise InputError(f"{folder / RESULTS} lacks lines. Repeat the audit with --resume.")
    return run


def read_results(folder: Path) -> list[Line]:
    return _latest(_read_lines(folder / RESULTS))


@processes.first_only
def write_results(folder: Path, lines: Iterable[Line]) -> None:
    write_text(folder / RESULTS, "".join(map(_as_text, lines)))
    for path in folder.glob(_SHARE.format("*")):
        path.unlink()


@processes.first_only
def merge_shares(folder: Path) -> None:
    """Further processes append to files of their own, which end up in the first one's."""
    if shares := sorted(folder.glob(_SHARE.format("*"))):
        lines = (line for path in (folder / RESULTS, *shares) for line in _read_lines(path))
        write_text(folder / RESULTS, "".join(map(_as_text, _latest(lines))))
        for path in shares:
            path.unlink()


@contextmanager
def appending_results(folder: Path) -> Iterator[Callable[[Line], None]]:
    name = _SHARE.format(processes.rank()) if processes.rank() else RESULTS
    with (folder / name).open("a+b") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)

        def append(line: Line) -> None:
            file.write(_as_text(line).encode())
            file.flush()

        yield append


def _as_text(line: Line) -> str:
    return f"{to_json(line.model_dump())}\n"


def _latest(lines: Iterable[Line]) -> list[Line]:
    """A row that was tried again has a second line."""
    return list({line.key: line for line in lines}.values())


def _read_lines(path: Path) -> list[Line]:
    # What follows the last line break is a line that a kill has torn.
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    try:
        return [as_line(json.loads(line)) for line in lines]
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {first_line(error)}") from None
