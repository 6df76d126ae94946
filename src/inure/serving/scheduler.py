"""Who gets the model next, so that no request holds up a smaller one.

Requests are sorted into lanes by size, and each lane has its own threads. Within a lane, fair
queueing fills the next batch: requests go in the order in which they would finish if they shared
the model equally. Really sharing it would let all of them miss their deadline together.
"""

import asyncio
import threading
import time
from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any

from inure.progress import note
from inure.runtime.victim import Outage, each_or_its_error
from inure.serving.metrics import Metrics
from inure.serving.settings import ServerSettings
from inure.serving.shapes import Refusal
from inure.text.spans import Texts
from inure.yielding import on_yield

_LANE_SIZES, _SIZE_OF_AN_EMPTY_TEXT, _SIZE_OF_A_BATCH = (1_500, 20_000), 100, 20_000
"""In characters."""
LANES = len(_LANE_SIZES) + 1
_SECONDS_TO_STOP = 1
_SLOW_TEXT = 0.01
"""In seconds of the thread's own work. Ordinary batches are cheaper whole, and one at a time."""
_DEADLINES_UNTIL_STALLED = 1.2
"""Work that is dropped at its deadline needs a moment to end."""

Work = Callable[[Sequence[Texts]], Sequence[Any]]
Outcome = Sequence[Any] | Exception


def _size(texts: Texts) -> int:
    return _SIZE_OF_AN_EMPTY_TEXT + sum(map(len, texts))


@dataclass(eq=False)
class _Request:
    inputs: Sequence[Texts]
    outcome: "asyncio.Future[Outcome]"
    finish: float
    taken: int = 0
    answers: dict[int, Any] = field(default_factory=dict)


@dataclass(eq=False)
class _Batch:
    places: dict[_Request, list[int]]
    """Of the inputs that it holds of each request."""
    is_slow: bool = False
    """Whether a guard has been reading it for long, while the model itself is free."""


class _Dropped(BaseException):
    """It passes the handlers that turn an exception into a model's failure."""


def lane_for(inputs: Sequence[Texts]) -> int:
    return bisect_left(_LANE_SIZES, sum(map(_size, inputs)))


class Lane:
    """Call it from the event loop alone.

    Size does not tell how long a guard will read, so a spare thread starts the next batch beside
    one that proves slow.
    """

    def __init__(
        self,
        work: Work,
        settings: ServerSettings,
        metrics: Metrics,
        threads: int = 1,
        spare_threads: int = 0,
        on_stall: Callable[[], None] | None = None,
    ) -> None:
        self._work, self._settings, self._metrics = work, settings, metrics
        self._on_stall, self._slots, self._open = on_stall, threads, 0
        self._waiting: list[_Request] = []
        self._running: dict[_Batch, asyncio.TimerHandle] = {}
        self._share = 0.0
        """The characters so far of a request that had always been waiting: virtual time."""
        self._jobs: SimpleQueue[tuple[_Batch, asyncio.AbstractEventLoop] | None] = SimpleQueue()
        # The process would wait for the threads of an executor, also for one that is stuck.
        self._threads = [
            threading.Thread(target=self._run, daemon=True) for _ in range(threads + spare_threads)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, inputs: Sequence[Texts]) -> "asyncio.Future[Outcome]":
        """Cancel it, and the model sees no more of these inputs than it has begun."""
        if self._open >= self._settings.max_requests:
            raise Refusal(503, "Too many requests are waiting. Try again shortly.")
        loop = asyncio.get_running_loop()
        request = _Request(inputs, loop.create_future(), self._share + sum(map(_size, inputs)))
        request.outcome.add_done_callback(lambda _: self._forget(request))
        self._open += 1
        insort(self._waiting, request, key=lambda waiting: waiting.finish)
        self._metrics.waiting.inc()
        loop.call_soon(self._start)  # After the other requests that this turn of the loop has read.
        return request.outcome

    def is_stalled(self) -> bool:
        now = asyncio.get_running_loop().time()
        return any(watchdog.when() <= now for watchdog in self._running.values())

    def close(self) -> None:
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            thread.join(_SECONDS_TO_STOP / len(self._threads))

    def _forget(self, request: _Request) -> None:
        self._open -= 1
        if request.taken < len(request.inputs):
            self._waiting.remove(request)
            self._metrics.waiting.dec()

    def _start(self) -> None:
        loop, seconds = asyncio.get_running_loop(), self._settings.deadline
        slots = min(self._slots + sum(batch.is_slow for batch in self._running), len(self._threads))
        while self._waiting and len(self._running) < slots:
            batch = self._next_batch()
            self._running[batch] = loop.call_later(_DEADLINES_UNTIL_STALLED * seconds, self._stall)
            self._jobs.put((batch, loop))

    def _next_batch(self) -> _Batch:
        batch = _Batch({})
        texts = size = 0
        while self._waiting and texts < self._settings.batch_size and size < _SIZE_OF_A_BATCH:
            request = self._waiting[0]
            batch.places.setdefault(request, []).append(request.taken)
            added = _size(request.inputs[request.taken])
            texts, size = texts + 1, size + added
            self._share += added / len(self._waiting)
            request.taken += 1
            if request.taken == len(request.inputs):
                self._waiting.pop(0)
                self._metrics.waiting.dec()
        return batch

    def _stall(self) -> None:
        note(f"Warning: the model has been on one batch for over {self._settings.deadline:g} s.")
        if self._on_stall:
            self._on_stall()

    def _finish(self, batch: _Batch, outcomes: Sequence[Outcome]) -> None:
        self._running.pop(batch).cancel()
        for (request, places), outcome in zip(batch.places.items(), outcomes, strict=True):
            if request.outcome.done():
                continue
            if isinstance(outcome, Exception):
                request.outcome.set_result(outcome)
                continue
            request.answers.update(zip(places, outcome, strict=True))
            if len(request.answers) == len(request.inputs):
                request.outcome.set_result([request.answers[at] for at in sorted(request.answers)])
        asyncio.get_running_loop().call_soon(self._start)  # After failed requests are forgotten.

    def _run(self) -> None:
        while job := self._jobs.get():
            batch, loop = job
            asked = [[request.inputs[at] for at in own] for request, own in batch.places.items()]
            slow_at = time.thread_time() + _SLOW_TEXT * sum(map(len, asked))
            on_yield.set(partial(self._at_a_yield_point, batch, loop, slow_at))
            try:
                outcomes: list[Outcome] = list(each_or_its_error(self._answers, asked))
            except Outage as outage:
                outcomes = [outage] * len(asked)
            except _Dropped:
                outcomes = [()] * len(asked)
            with suppress(RuntimeError):  # The server has stopped meanwhile.
                loop.call_soon_threadsafe(self._finish, batch, outcomes)

    def _at_a_yield_point(
        self, batch: _Batch, loop: asyncio.AbstractEventLoop, slow_at: float
    ) -> None:
        if all(request.outcome.done() for request in batch.places):
            raise _Dropped
        if not batch.is_slow and time.thread_time() > slow_at:
            batch.is_slow = True
            loop.call_soon_threadsafe(self._start)

    def _answers(self, requests: Sequence[Sequence[Texts]]) -> list[Sequence[Any]]:
        answers = iter(self._work([texts for inputs in requests for texts in inputs]))
        return [[next(answers) for _ in inputs] for inputs in requests]
