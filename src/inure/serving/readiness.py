"""Whether the model would answer now."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress

from inure.progress import note
from inure.runtime.victim import Outage
from inure.serving.scheduler import Outcome
from inure.serving.shapes import Refusal

_SECONDS_BETWEEN_PROBES, _SECONDS_FOR_A_PROBE = 2, 0.5


class Readiness:
    """After a failure a probe tells a broken model from a bad text.

    A server that is not ready gets no requests, so the probe also finds out when an outage ends.
    """

    def __init__(self, probe: Callable[[], "asyncio.Future[Outcome]"]) -> None:
        self._probe, self._probed_at = probe, -math.inf
        self._has_failed = self._is_down = False

    def record(self, outcome: Outcome, is_probe: bool = False) -> None:
        self._has_failed = isinstance(outcome, Exception)
        if isinstance(outcome, Outage):
            if not self._is_down:
                note(f"Warning: {outcome}")
            self._is_down = True
        elif is_probe or not self._has_failed:
            self._is_down = self._has_failed

    async def is_ready(self) -> bool:
        if self._has_failed and time.monotonic() > self._probed_at + _SECONDS_BETWEEN_PROBES:
            with suppress(Refusal):  # The queue is full, and its requests will tell.
                probe = self._probe()
                self._probed_at = time.monotonic()
                probe.add_done_callback(lambda done: self.record(done.result(), is_probe=True))
                await asyncio.wait([probe], timeout=_SECONDS_FOR_A_PROBE)
        return not self._is_down
