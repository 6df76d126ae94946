"""A finished audit, and the folder that stores one."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inure import processes
from inure.display import to_json
from inure.errors import InputError
from inure.folders import read_json, write_text

_NEWEST_FORMAT = 2
SUMMARY, RESULTS, REPORT = "summary.json", "results.jsonl", "report.html"
_SHARE = "results-{}.jsonl"

Result = dict[str, Any]


@dataclass(frozen=True)
class Run:
    summary: dict[str, Any]
    results: list[Result]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        if not (folder / SUMMARY).exists():
            is_unfinished = (folder / RESULTS).exists()
            cause = "is unfinished: repeat its command with --resume" if is_unfinished else ""
            raise InputError(f"{folder} {cause or f'is not a run folder: it has no {SUMMARY}'}.")
        run = cls(read_json(folder / SUMMARY, _NEWEST_FORMAT), read_results(folder))
        if len(run.results) != run.summary["rows"] * len(run.summary["attacks"]):
            raise InputError(f"{folder / RESULTS} lacks lines. Repeat the audit with --resume.")
        return run


def right_rows(results: Collection[Result]) -> set[int]:
    return {result["row"] for result in results if result["right_when_clean"]}


def was_attacked(result: Result) -> bool:
    return result["right_when_clean"] and result["detail"] != "not_attacked"


def own_examples(results: Collection[Result]) -> list[Result]:
    """Each example once, under the attack that found it."""
    return [one for one in results if one["outcome"] == "broken" and "broken_by" not in one]


def standing_rows(results: Collection[Result], attacks: Collection[str]) -> set[int]:
    """The rows that are right when clean and held under each of `attacks`."""
    return right_rows(results) - {
        result["row"]
        for result in results
        if result["attack"] in attacks and result["outcome"] != "held"
    }


def read_results(folder: Path) -> list[Result]:
    return _read_lines(folder / RESULTS)


@processes.first_only
def merge_shares(folder: Path) -> None:
    """Further processes append to files of their own, which end up in the first one's."""
    if shares := sorted(folder.glob(_SHARE.format("*"))):
        lines = (line for path in (folder / RESULTS, *shares) for line in _read_lines(path))
        distinct = {(line["row"], line["attack"]): line for line in lines}
        write_text(folder / RESULTS, "".join(f"{to_json(one)}\n" for one in distinct.values()))
        for path in shares:
            path.unlink()


def _read_lines(path: Path) -> list[Result]:
    # What follows the last line break is a line that a kill has torn.
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    try:
        return [json.loads(line) for line in lines]
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from None


@contextmanager
def appending_results(folder: Path) -> Iterator[Callable[[Result], None]]:
    name = _SHARE.format(processes.rank()) if processes.rank() else RESULTS
    with (folder / name).open("a+b") as file:
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)

        def append(result: Result) -> None:
            file.write(f"{to_json(result)}\n".encode())
            file.flush()

        yield append
