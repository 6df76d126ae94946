"""Notes and progress bars, all on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress as rich
from rich.console import Console

from inure.processes import rank
from inure.text.escaping import visible

Advance = Callable[[int], None]
_SECONDS_BETWEEN_LOG_LINES = 20


def note(message: str) -> None:
    if rank() == 0:
        print(visible(message), file=sys.stderr, flush=True)


@contextmanager
def progress(
    task: str, total: int | None, done: int = 0, hidden: bool = False
) -> Iterator[Advance]:
    """A bar on a terminal. In a log, a line now and then."""
    if rank() or not sys.stderr.isatty():
        yield _log_lines(task, total, done)
        return
    columns: list[str | rich.ProgressColumn] = [task, rich.BarColumn(), rich.MofNCompleteColumn()]
    columns += [rich.TimeElapsedColumn(), "gone"]
    if total is not None:
        columns += [rich.TimeRemainingColumn(), "left"]
    with rich.Progress(
        *columns,
        console=Console(stderr=True),
        redirect_stdout=False,
        speed_estimate_period=600,
        disable=hidden,
    ) as bar:
        handle = bar.add_task(task, total=total, completed=done)
        yield lambda steps: bar.advance(handle, steps)


def _log_lines(task: str, total: int | None, done_before: int) -> Advance:
    started = last_line = time.monotonic()
    done = done_before

    def advance(steps: int) -> None:
        nonlocal done, last_line
        done += steps
        now = time.monotonic()
        if now - last_line < _SECONDS_BETWEEN_LOG_LINES and done != total:
            return
        last_line = now
        if total is None:
            note(f"{task}: {done}")
        else:
            left = (now - started) * (total - done) / max(done - done_before, 1)
            note(f"{task}: {done}/{total}, {timedelta(seconds=round(left))} left")

    return advance
