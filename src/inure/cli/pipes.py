"""A reader that has seen enough, as in `inure … | head`, changes no exit status."""

import io
import os
import stat
from typing import Any, TextIO


class _Pipe(io.FileIO):
    is_read = True

    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            self.is_read = False
            return len(content)


def outlasting_its_reader(stream: TextIO) -> TextIO:
    """typer and rich would exit with 1, which means a failed gate."""
    if not isinstance(stream, io.TextIOWrapper) or not _is_pipe(stream):
        return stream
    stream.flush()
    pipe = _Pipe(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(
        pipe if stream.write_through else io.BufferedWriter(pipe),
        stream.encoding,
        stream.errors,
        line_buffering=stream.line_buffering,
        write_through=stream.write_through,
    )


def is_read(stream: TextIO) -> bool:
    return getattr(getattr(stream.buffer, "raw", stream.buffer), "is_read", True)


def _is_pipe(stream: TextIO) -> bool:
    try:
        return stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)
    except OSError:
        return False
