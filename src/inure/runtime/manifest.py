"""`inure.json`: what a model folder holds besides weights, and how it was trained."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from inure.errors import InputError
from inure.folders import read_json, write_json
from inure.runtime.connection import fetched_file

MANIFEST = "inure.json"
DEFENCE_KEY = "inure_defence"
"""In config.json, which travels with the weights wherever they are copied."""

_FORMAT = 5
_DEFENCE_FILES = ("restorer.json", "restorer/graph.json", "cvgi/graph.json")
_SIGNS_IN_FILES = {
    "config.json": DEFENCE_KEY,
    "tokenizer.json": "(?<=[A-Za-z])\\\\p{Default_Ignorable_Code_Point}",  # respell's rules
    "README.md": 'inure.load("path/to/this/folder")',
}


def write_manifest(folder: Path, parts: Mapping[str, Any], training: Mapping[str, Any]) -> None:
    write_json(folder / MANIFEST, {"format": _FORMAT, **parts, "training": training})


def read_manifest(name: str) -> dict[str, Any]:
    """Empty for a model that inure did not write. A defence is never left out in silence."""
    if path := optional_file(name, MANIFEST):
        return read_json(path, _FORMAT)
    if sign := _sign_of_a_defence(name):
        raise InputError(
            f"{name} was hardened, as its {sign} shows, but its {MANIFEST} cannot be read, so it "
            "would load without its defence. Copy the whole folder, or try again when the hub "
            "answers. To use the weights alone, pass a loaded model with its tokenizer."
        )
    return {}


def optional_file(name: str, file: str) -> Path | None:
    if not name:
        return None
    try:
        path = fetched_file(name, file)
    except Exception:  # The hub's client raises the errors of whichever HTTP library it uses.
        return None
    return path if path.is_file() else None


def _sign_of_a_defence(name: str) -> str | None:
    # The other files lie beside these, as far as they have been fetched.
    if not (config := optional_file(name, "config.json")):
        return None
    optional_file(name, "tokenizer.json")
    for file in (*_DEFENCE_FILES, *_SIGNS_IN_FILES):
        path, sign = config.parent / file, _SIGNS_IN_FILES.get(file)
        if path.is_file() and (sign is None or sign.encode() in path.read_bytes()):
            return file
    return None
