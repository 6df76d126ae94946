"""Output folders that are never overwritten, and the versioned JSON files inside them."""

import errno
import gzip
import json
import os
import shutil
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import Any

from inure import processes
from inure.errors import InputError
from inure.progress import note

SETUP = "setup.json"
_SETUP_FORMAT = 1
_LOCK, _STAGING = ".lock", ".saving"
_RESUME = "Repeat the command with --resume to finish the run."
# safetensors, tokenizers and torch write from native code, and raise errors of their own kinds.
_SIGNS_OF_A_FULL_DISK = (
    *(os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)),
    *("PytorchStreamWriter failed writing", "unexpected pos"),
)


def write_bytes(path: Path, content: bytes) -> None:
    """Write all of the file or none of it."""
    if processes.rank():
        return
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def write_text(path: Path, text: str) -> None:
    # A path that is not UTF-8 holds lone surrogates, and JSON reads their escapes back.
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path, newest_format: int) -> dict[str, Any]:
    try:
        stored = path.read_bytes()
        content = json.loads(gzip.decompress(stored) if path.suffix == ".gz" else stored)
        too_new = content["format"] > newest_format
    except (OSError, ValueError, KeyError, TypeError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or was not written by inure: {error}") from None
    if too_new:
        raise InputError(
            f"{path} has format {content['format']}, and this release reads up to "
            f"{newest_format}. Upgrade inure."
        )
    return content


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A place to write a model's files, which then move into `folder`."""
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    yield staging
    # Nothing loads without one of these, so a half-written folder never looks finished.
    last = ("config.json", "export.json", "guard.json")
    for path in sorted(staging.iterdir(), key=lambda path: path.name in last):
        shutil.rmtree(folder / path.name, ignore_errors=True)
        path.replace(folder / path.name)
    staging.rmdir()


def free_name(name: str, taken: Collection[str] = ()) -> str:
    """The first of name, name-2 and so on that is neither on the disk nor taken."""
    names = (name + f"-{number}" * (number > 1) for number in count(1))
    return next(one for one in names if one not in taken and not Path(one).exists())


def check_free(folder: Path, resume: bool | None) -> None:
    """`resume` is None for a command that has no --resume."""
    if processes.rank():  # The first process may have begun to write.
        return
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a new or empty folder.")
    if not folder.exists() or all(_is_leftover(path) for path in folder.iterdir()):
        return
    if resume is None or not (folder / SETUP).exists():
        raise InputError(f"{folder} holds other work. Give --out a new or empty folder.")
    if not resume:
        raise InputError(
            f"{folder} already holds a run. Give --out a new folder, or add --resume to finish it."
        )


@contextmanager
def claim(folder: Path, setup: Mapping[str, Any], resume: bool | None) -> Iterator[None]:
    """Hold `folder` for one run. Resuming needs the very `setup` that the run began with."""
    with nullcontext() if processes.rank() else _held(folder, setup, resume):
        processes.gathered(None)
        yield
        processes.gathered(None)


@contextmanager
def locked(folder: Path, resume: bool | None) -> Iterator[None]:
    """Keep other runs out of `folder`."""
    from filelock import FileLock, Timeout  # Late, since it imports asyncio.

    check_free(folder, resume)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        held = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Give --out a new folder.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    with held:
        check_free(folder, resume)  # Another run may have come and gone since the first look.
        yield


@contextmanager
def _held(folder: Path, setup: Mapping[str, Any], resume: bool | None) -> Iterator[None]:
    with locked(folder, resume):
        wanted = json.loads(json.dumps({"format": _SETUP_FORMAT, **setup}))
        if (folder / SETUP).exists():
            _check_is_the_same_run(folder, read_json(folder / SETUP, _SETUP_FORMAT), wanted)
        else:
            write_json(folder / SETUP, wanted)
        with nullcontext() if resume is None else _resumable(folder):
            yield


def _check_is_the_same_run(folder: Path, begun: dict[str, Any], wanted: dict[str, Any]) -> None:
    # A stored run that holds no digest of the user's code knows that code by its name alone.
    begun = {"own_code": wanted.get("own_code")} | begun
    if changed := [key for key in wanted if begun.get(key) != wanted[key]]:
        raise InputError(
            f"Cannot resume {folder}: its {' and '.join(changed)} differed (see {SETUP} "
            "there). Repeat the first command with the same release of inure, or give --out a "
            "new folder."
        )


@contextmanager
def _resumable(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "__notes__"):  # A study's folder holds its cells' folders.
            interrupt.add_note(_RESUME)
            note(f"Interrupted. {_RESUME}")
        raise
    except Exception as error:
        if not any(sign in str(error) for sign in _SIGNS_OF_A_FULL_DISK):
            raise
        raise OSError(f"No room is left to write {folder}. Make some. {_RESUME}") from error


def _is_leftover(path: Path) -> bool:
    return path.name in (_LOCK, _STAGING, f".{SETUP}.partial")
