"""Places in long work at which a server may give it up, since no thread can be stopped."""

from collections.abc import Callable
from contextvars import ContextVar

on_yield: ContextVar[Callable[[], None]] = ContextVar("on_yield", default=lambda: None)


def yield_point() -> None:
    """Call it every few milliseconds, where an exception would leave nothing half done."""
    on_yield.get()()
