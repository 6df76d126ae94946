"""From bytes to lines of text, in the encoding that the user named."""

import gzip
import io
import re
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from inure.data import limits
from inure.errors import InputError

_CHUNK = 2**20


def file_lines(path: Path, source: str, encoding: str) -> Iterator[str]:
    with _opened(path, source, encoding) as stream:
        yield from _lines(stream, source, encoding)


def file_text(path: Path, source: str, encoding: str) -> str:
    with _opened(path, source, encoding) as stream:
        try:
            return _opening("".join(_at_most(limits.LONGEST_JSON, stream, source)))
        except UnicodeDecodeError:
            deque(file_lines(path, source, encoding), maxlen=0)  # It names the line.
            raise


class StandardInput(io.BufferedIOBase):
    """It knows whether its next line has come, so that a live log is answered as it grows."""

    _lines_at_hand = 0

    def lines(self, source: str, encoding: str) -> Iterator[str]:
        stream: Any = self
        with _explained(source, encoding):
            for line in _lines(io.TextIOWrapper(stream, encoding=encoding), source, encoding):
                self._lines_at_hand -= 1
                yield line

    def must_wait(self) -> bool:
        return self._lines_at_hand <= 0

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1, /) -> bytes:
        buffer: Any = sys.stdin.buffer
        block: bytes = buffer.read1(_CHUNK)
        # Blank lines at its end may give no row, so they are not waited for.
        self._lines_at_hand = block[: block.rfind(b"\n") + 1].rstrip().count(b"\n") + 1
        return block


def check_packing(path: Path, source: str) -> None:
    """Reading a bomb line by line would take minutes, so its start is unpacked in bulk."""
    with _explained(source, ""), path.open("rb") as packed, gzip.open(packed) as stream:
        unpacked = 0
        while unpacked <= limits.UNPACKED_FREELY and (chunk := stream.read(_CHUNK)):
            unpacked += len(chunk)
        limits.check_unpacked(source, packed.tell(), unpacked)


def rough_line_count(path: Path, source: str) -> int:
    """From the lines of its first megabytes."""
    with _explained(source, ""), path.open("rb") as file:
        sample = (gzip.GzipFile(fileobj=file) if _is_packed(path) else file).read(4 * _CHUNK)
        return round(sample.count(b"\n") * path.stat().st_size / max(file.tell(), 1))


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def _opened(path: Path, source: str, encoding: str) -> Iterator[IO[str]]:
    opener: Any = gzip.open if _is_packed(path) else open
    with _explained(source, encoding), opener(path, "rt", encoding=encoding) as stream:
        yield stream


@contextmanager
def _explained(source: str, encoding: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {source}: {error}.") from None
    except UnicodeError:
        raise _other_encoding(source, encoding) from None


def _other_encoding(place: str, encoding: str, detail: str = "") -> InputError:
    return InputError(
        f"{place} is not {encoding} text{detail}. Name its encoding with --encoding, such as "
        "cp1252, gb18030 or utf-16."
    )


def _lines(stream: IO[str], source: str, encoding: str) -> Iterator[str]:
    number = 0
    try:
        for number, line in enumerate(iter(lambda: stream.readline(limits.LONGEST_ROW + 1), ""), 1):
            if len(line) > limits.LONGEST_ROW:
                raise limits.too_long(f"{source}, line {number}: the row", limits.LONGEST_ROW)
            yield _opening(line) if number == 1 else line
    except UnicodeDecodeError as error:
        # The stream decodes a block ahead of the line that it is asked for.
        ahead = error.object[: error.start].decode(encoding, "ignore")
        number += 1 + len(re.findall("\r\n?|\n", ahead))
        detail = f": it holds the byte {error.object[error.start]:#04x}"
        raise _other_encoding(f"{source}, line {number}", encoding, detail) from None


def _at_most(characters: int, stream: IO[str], source: str) -> Iterator[str]:
    for number, chunk in enumerate(iter(partial(stream.read, _CHUNK), "")):
        if number * _CHUNK + len(chunk) > characters:
            raise limits.too_long(source, characters, "Save it as JSON Lines.")
        yield chunk


def _opening(text: str) -> str:
    if "\0" in text[:2]:  # UTF-16 without its mark would pass for UTF-8 with a NUL to each letter.
        raise UnicodeError
    return text.removeprefix("\ufeff")
