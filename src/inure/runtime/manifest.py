"""`inure.json`: what a model folder holds besides weights, and how it was trained."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from inure.folders import read_json, write_json
from inure.runtime.connection import located

MANIFEST = "inure.json"
_NEWEST_FORMAT = 2
_KEYS_OF_FORMAT_1 = {"restorer", "trained_on", "cvgi"}


def write_manifest(folder: Path, parts: Mapping[str, Any], training: Mapping[str, Any]) -> None:
    """In the oldest format that holds it, so that no release loads half of a defence."""
    number = 1 if parts.keys() <= _KEYS_OF_FORMAT_1 else 2
    write_json(folder / MANIFEST, {"format": number, **parts, "training": training})


def read_manifest(name: str) -> dict[str, Any]:
    path = optional_file(name, MANIFEST)
    return read_json(path, _NEWEST_FORMAT) if path else {}


def optional_file(name: str, file: str) -> Path | None:
    try:
        found = cached_file(located(name), file) if name else None
    except (OSError, ValueError):
        return None
    return Path(found) if found else None
