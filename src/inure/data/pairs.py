"""Clean texts with their attacked copies: pair files, scans, runs, TCAB and TextAttack's logs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from rapidfuzz.distance import OSA

from inure.data.columns import Columns, plain_name
from inure.data.rows import rows_of_table
from inure.data.sources import Data, open_table, source_name
from inure.errors import InputError, quoted
from inure.text.spans import differences

Pair = tuple[str, str]
Level = Literal["character", "word"]

_TCAB = Columns(text="original_text", adversarial="perturbed_text")
_SCANNED = Columns(text="restored", adversarial="text")
_OUTCOME_COLUMNS = ("outcome", "status", "result_type")
_FAILURES = {"held", "already_wrong", "error", "clean", "failed", "failure", "skipped"}
_TEXTATTACK_MARKS = re.compile(r"\[\[(.+?)\]\]")
_MOST_TYPOS_IN_A_WORD = 2


def read_pairs(data: Data, columns: Columns, encoding: str) -> Iterator[Pair]:
    """Each text that a successful attack changed. The halves of a text pair come one by one."""
    if isinstance(data, str | PathLike) and Path(data).expanduser().is_dir():
        for results in _result_files(Path(data).expanduser()):
            yield from read_pairs(results, Columns(), "utf-8")
        return
    source = source_name(data)
    table = open_table(data, replace(columns, also_header=(_TCAB.text or "",)), encoding)
    names = [plain_name(cell) for cell in table.header]
    if not columns.text and {_TCAB.text, _TCAB.adversarial} <= set(names):
        columns = _TCAB
    if not columns.adversarial and "restored" in names and "adversarial" not in names:
        columns = _SCANNED
    if not columns.adversarial and "adversarial" not in names:
        raise InputError(
            f"{source} holds no attacked texts. Its columns are {quoted(table.header)}. Name the "
            "clean and the attacked one with --text and --adversarial."
        )
    outcomes = [names.index(name) for name in _OUTCOME_COLUMNS if name in names]
    withheld = [at for at, name in enumerate(names) if name == "withheld"]
    table.records = (
        (place, cells)
        for place, cells in table.records
        if not any(plain_name(cells[at]) in _FAILURES for at in outcomes if at < len(cells))
        and not any(cells[at] is True for at in withheld if at < len(cells))
    )
    for row in rows_of_table(table, source, columns):
        for clean, attacked in zip(row.texts, row.adversarial or (), strict=False):
            if "result_type" in names:
                clean, attacked = (_TEXTATTACK_MARKS.sub(r"\1", one) for one in (clean, attacked))
            if clean != attacked:
                yield clean, attacked


def level_of(pair: Pair) -> Level:
    """By most of its edits: a disguise keeps the word within reach, and a swap does not."""
    clean, attacked = pair
    edits = list(differences(clean, attacked, "recorded"))
    disguised = sum(is_disguise(clean[edit.start : edit.end], edit.replacement) for edit in edits)
    return "character" if 2 * disguised > len(edits) else "word"


def is_disguise(old: str, new: str) -> bool:
    if old.isascii() and not new.isascii():
        return True
    typos = OSA.distance(old.lower().replace(" ", ""), new.lower().replace(" ", ""))
    return typos <= min(_MOST_TYPOS_IN_A_WORD, max(len(old) // 2, 1))


def _result_files(folder: Path) -> Sequence[Path]:
    found = [*folder.glob("results.jsonl"), *sorted(folder.glob("audit/*/results.jsonl"))]
    if not found:
        raise InputError(f"{folder} is not a run folder: it has no results.jsonl.")
    return found
