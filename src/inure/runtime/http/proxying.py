"""Calling a service for somebody who is waiting for the answer, and whose text is private."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from inure.runtime.http.shapes import Moderation
from inure.runtime.victim import Outage

LONGEST_PROXY_PAUSE = 1.0

moderations: ContextVar[dict[Any, Moderation] | None] = ContextVar("moderations", default=None)
"""While proxying, the service's own verdict on each text. Otherwise None."""


class ProxyOutage(Outage):
    """Its message leaves out the service's reply, which may echo a caller's text."""

    def __init__(self, name: str, status: int | None, wait: float) -> None:
        cause = f"gave no verdict, with status {status}" if status else "does not answer"
        super().__init__(f"{name} {cause}.")
        self.wait = wait


@contextmanager
def proxying() -> Iterator[dict[Any, Moderation]]:
    """A long pause is then the caller's to make, and a service's categories are kept."""
    kept: dict[Any, Moderation] = {}
    token = moderations.set(kept)
    try:
        yield kept
    finally:
        moderations.reset(token)
