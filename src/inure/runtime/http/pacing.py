"""When the next request may leave, and whether any may."""

import random
import threading
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_FIRST_WAIT, _LONGEST_WAIT = 0.25, 60.0
_STEPS_SKIPPED_FOR_A_QUOTA = 3


class Pace:
    """Shared by the threads that call one service, so that a pause holds them all."""

    def __init__(self, requests_per_second: float | None) -> None:
        self._gap = 1 / requests_per_second if requests_per_second else 0.0
        self._next, self._lock = 0.0, threading.Lock()

    def wait(self, stop: threading.Event) -> bool:
        """Until it is this thread's turn. False if it was stopped first."""
        while not stop.is_set():
            with self._lock:
                now = time.monotonic()
                if (left := self._next - now) <= 0:
                    self._next = now + self._gap
                    return True
            stop.wait(left)
        return False

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, time.monotonic() + seconds)


def backoff(attempt: int, is_over_quota: bool) -> float:
    """Quotas are counted by the minute, so their pauses start longer and outlast two."""
    attempt += _STEPS_SKIPPED_FOR_A_QUOTA * is_over_quota
    # The jitter comes from the system, since the global generator belongs to the caller.
    doubled = min(_FIRST_WAIT * 2 ** min(attempt, 16), _LONGEST_WAIT)
    return doubled * random.SystemRandom().uniform(1, 1.25)


def retry_after(headers: Mapping[str, str]) -> float:
    """From OpenAI's milliseconds, or from the seconds or the date of RFC 9110. 0 without them."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if (header := headers.get(name, "")).replace(".", "", 1).isdecimal():
            return float(header) / per_second
    try:
        return max((parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds(), 0)
    except (TypeError, ValueError):
        return 0
