"""Open whatever the user passed as data: a file of any supported kind, or objects in memory."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from inure.data.columns import Columns
from inure.data.delimited import Lines, holds_a_table, read_delimited
from inure.data.limits import check_unpacked
from inure.data.lines import StandardInput, check_packing, file_lines, file_text, rough_line_count
from inure.data.table import Table, from_objects
from inure.data.workbook import read_workbook
from inure.errors import InputError, first_line, quoted

Data = str | os.PathLike[str] | Iterable[Any]

_HUB = "hub:"
_SHEET = re.compile(r"(.+?\.xlsx)#(.+)", re.IGNORECASE | re.DOTALL)
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
"""Numbers stay as typed, so that a text such as 1e5 is not turned into 100000.0."""


def source_name(data: Data) -> str:
    if not isinstance(data, str | os.PathLike):
        return "the data"
    return "standard input" if data == "-" else os.fspath(data)


def file_and_sheet(name: str) -> tuple[Path, str | None]:
    """`book.xlsx#Data` names a sheet, so whatever takes a file takes a sheet too."""
    path, parts = Path(name).expanduser(), _SHEET.fullmatch(name)
    return (Path(parts[1]).expanduser(), parts[2]) if parts and not path.exists() else (path, None)


def open_table(data: Data, columns: Columns, encoding: str) -> Table:
    source = source_name(data)
    if not isinstance(data, str | os.PathLike):
        return _from_memory(data, source)
    try:
        " ".encode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is not an encoding. Try cp1252.") from None
    if data == "-":
        return _from_standard_input(source, columns, encoding)

    if source.startswith(_HUB):
        return _from_memory(_hub_rows(source), source)

    path, sheet = file_and_sheet(source)
    if not path.exists():
        raise InputError(f"{source} is missing.")
    if path.is_dir() or path.suffix.lower() in (".eml", ".mbox"):
        from inure.data.mail import read_mail  # Importing `mailbox` takes 20 ms.

        return read_mail(path, source, columns.needs_label)
    if not path.is_file() and path.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
        # Looking for the header would use up its rows.
        raise InputError(f"{source} is a pipe. Save it, or send it to standard input and name -.")
    if path.suffix.lower() == ".gz":
        check_packing(path, source)
    match kind := Path(path.name.lower().removesuffix(".gz")).suffix:
        case ".json":
            return _from_json(file_text(path, source, encoding), source)
        case ".parquet":
            return _from_parquet(path, source)
        case ".xlsx":
            return read_workbook(path, source, columns, sheet)
    table = _from_lines(partial(file_lines, path, source, encoding), kind, source, columns)
    return replace(table, rough_length=rough_line_count(path, source) if path.is_file() else None)


def _from_lines(lines: Lines, kind: str, source: str, columns: Columns) -> Table:
    match kind:
        case ".jsonl" | ".ndjson":
            return from_objects(_json_lines(lines(), source), source)
        case ".csv":
            return read_delimited(lines, source, columns, usual=",")
        case ".txt" | "" if not _needs_a_header(columns) and not holds_a_table(lines, columns):
            return _from_plain_lines(lines())
        case ".tsv" | ".txt" | "":
            return read_delimited(lines, source, columns, usual="\t")
    raise InputError(
        f"{source} is not of a kind that inure reads. Save it as .csv, .tsv, .json, .jsonl, "
        ".parquet or .xlsx, or mail as .eml or .mbox."
    )


def _needs_a_header(columns: Columns) -> bool:
    return columns.needs_label or not columns.are_all_in(["text"]) or bool(columns.text)


def _hub_rows(source: str) -> Any:
    name, *config, split = [*source.removeprefix(_HUB).split(":"), ""][: max(source.count(":"), 2)]
    if not split or len(config) > 1:
        raise InputError(f"{source} should read hub:NAME:SPLIT or hub:NAME:CONFIG:SPLIT.")
    name, _, revision = name.partition("@")
    try:
        load = import_module("datasets").load_dataset
        return load(name, *config, split=split, **({"revision": revision} if revision else {}))
    except ImportError:
        raise InputError(f"{source} needs the package datasets: pip install datasets.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot load {source}: {first_line(error)}") from None


def _parse_json(text: str) -> Any:
    try:
        return _JSON.decode(text)
    except RecursionError:
        raise json.JSONDecodeError("Nested too deeply", text, 0) from None


def _from_standard_input(source: str, columns: Columns, encoding: str) -> Table:
    stream = StandardInput()
    lines = stream.lines(source, encoding)
    first = next(lines, "")
    if re.match(r'\{\s*"', first):
        objects = _json_lines(chain([first], lines), source)
        return from_objects(objects, source, stream.must_wait, columns)
    return replace(_from_plain_lines(chain([first], lines)), must_wait=stream.must_wait)


def _from_plain_lines(lines: Iterable[str]) -> Table:
    numbered = enumerate(lines, 1)
    return Table(["text"], ((f"line {n}", [line.removesuffix("\n")]) for n, line in numbered))


def _json_lines(lines: Iterable[str], source: str) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield f"line {number}", _parse_json(line)
        except json.JSONDecodeError as error:
            rule = "JSON Lines holds one whole object a line; name a list of them .json."
            raise _not_json(source, number, error, rule) from None


def _not_json(source: str, line: int, error: json.JSONDecodeError, remedy: str) -> InputError:
    near = error.doc[max(error.pos - 20, 0) : error.pos + 20].strip()
    return InputError(
        f"{source}, line {line}: not JSON near {near!r} ({error.msg}). JSON has no comments, code "
        f"fences or closing commas. {remedy}"
    )


def _from_json(text: str, source: str) -> Table:
    if not text.strip():
        return Table([], iter(()))
    try:
        content = _parse_json(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # `datasets` saves JSON Lines under the name .json.
            return from_objects(_json_lines(text.split("\n"), source), source)
        raise _not_json(source, error.lineno, error, "Mend the file.") from None
    if not isinstance(content, dict):
        return _from_memory(content if isinstance(content, list) else [content], source)
    row_lists = [
        key
        for key, value in content.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if len(row_lists) > 1:
        raise InputError(
            f"{source} holds several lists of rows: {quoted(row_lists)}. Save one of them alone."
        )
    return _from_memory(content[row_lists[0]] if row_lists else content, source)


def _from_memory(data: Any, source: str) -> Table:
    features = getattr(data, "features", None)  # Of a `datasets.Dataset`
    features = features if isinstance(features, Mapping) else {}
    if features and getattr(data, "format", {}).get("type") in ("pandas", "polars", "arrow"):
        data = data.with_format(None)  # Its rows would be tables.
    if hasattr(data, "to_dicts"):  # Polars
        data = data.to_dicts()
    elif hasattr(data, "itertuples"):  # pandas
        data = data.astype(object).where(data.notna(), None).to_dict("records")
    elif isinstance(data, Mapping):
        data = _rows_of_columns(data, source)
    if not isinstance(data, Iterable):
        raise InputError(f"Cannot read rows from a {type(data).__name__}. Pass a file or a list.")
    table = from_objects(((f"row {number}", item) for number, item in enumerate(data, 1)), source)
    table.class_names = {key: one.names for key, one in features.items() if hasattr(one, "names")}
    table.rough_length = len(data) if isinstance(data, Sized) else None
    return table


def _rows_of_columns(data: Mapping[str, Any], source: str) -> list[Mapping[str, Any]]:
    if not any(isinstance(value, list | dict) for value in data.values()):
        return [data]
    cells = [list(value.values()) if isinstance(value, dict) else value for value in data.values()]
    if not all(isinstance(column, list) and len(column) == len(cells[0]) for column in cells):
        raise InputError(f"{source}: {quoted(data)} are not columns of one length.")
    return [dict(zip(data, row, strict=True)) for row in zip(*cells, strict=True)]


def _from_parquet(path: Path, source: str) -> Table:
    from pyarrow import ArrowException, parquet

    metadata: dict[bytes, bytes] = {}
    length = None

    def rows() -> Iterator[dict[str, object]]:
        nonlocal length
        try:
            with path.open("rb") as stream:  # Arrow itself opens no path that is not UTF-8.
                file = parquet.ParquetFile(stream)
                metadata.update(file.schema_arrow.metadata or {})
                length = file.metadata.num_rows
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                unpacked = sum(one.total_byte_size for one in groups)
                check_unpacked(source, path.stat().st_size, unpacked)
                for batch in file.iter_batches(batch_size=1024):
                    yield from batch.to_pylist()
        except (ArrowException, OSError) as error:
            raise InputError(f"Cannot read {source} as Parquet: {first_line(error)}") from None

    table = _from_memory(rows(), source)
    return replace(table, class_names=_saved_class_names(metadata), rough_length=length)


def _saved_class_names(metadata: Mapping[bytes, bytes]) -> dict[str, list[str]]:
    """`datasets` keeps its features in a Parquet file's metadata."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        return {key: list(one["names"]) for key, one in features.items() if "names" in one}
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}
