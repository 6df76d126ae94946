"""Notes and progress, all on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from inure.processes import rank
from inure.text.escaping import visible

Advance = Callable[[int], None]
_SECONDS_BETWEEN_LOG_LINES, _LONGEST_SILENCE = 8.0, 10.0


class _Screen:
    last_note = 0.0
    bars = 0


def note(message: str) -> None:
    _Screen.last_note = time.monotonic()
    if rank() == 0:
        print(visible(message), file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


@contextmanager
def never_silent(doing: str) -> Iterator[None]:
    """Around a workflow, some of whose steps cannot be counted: a download, a trace, a fit."""
    started, finished = time.monotonic(), threading.Event()

    def watch() -> None:
        while not finished.wait(_LONGEST_SILENCE / 20):
            now = time.monotonic()
            if not _Screen.bars and now - max(started, _Screen.last_note) > _LONGEST_SILENCE:
                note(f"Still {doing}, after {duration(now - started)}.")

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def progress(task: str, total: int, done: int = 0) -> Iterator[Advance]:
    """A bar on a terminal. In a log, a line now and then, and one at the end."""
    if rank() or not sys.stderr.isatty():
        yield _log_lines(task, total, done, True)
        return
    from rich import progress as rich
    from rich.console import Console

    with rich.Progress(
        *(task, rich.BarColumn(), rich.MofNCompleteColumn()),
        *(rich.TimeElapsedColumn(), "gone", rich.TimeRemainingColumn(), "left"),
        console=Console(stderr=True),
        redirect_stdout=False,
        speed_estimate_period=600,
    ) as bar:
        handle = bar.add_task(task, total=total, completed=done)
        _Screen.bars += 1
        try:
            yield lambda steps: bar.advance(handle, steps)
        finally:
            _Screen.bars -= 1
            _Screen.last_note = time.monotonic()


def stream_progress(task: str, rough_total: int | None) -> Advance:
    """A line now and then. A bar would garble the results that are printed meanwhile."""
    return _log_lines(task, rough_total, 0, False)


def _log_lines(task: str, total: int | None, done_before: int, is_exact: bool) -> Advance:
    started = last_line = time.monotonic()
    done = done_before

    def advance(steps: int) -> None:
        nonlocal done, last_line
        done += steps
        now = time.monotonic()
        if now - last_line < _SECONDS_BETWEEN_LOG_LINES and not (is_exact and done == total):
            return
        last_line = now
        if total is None or done > total:
            note(f"{task}: {done}")
        else:
            left = (now - started) * (total - done) / max(done - done_before, 1)
            note(f"{task}: {done}{'/' if is_exact else ' of about '}{total}, {duration(left)} left")

    return advance
