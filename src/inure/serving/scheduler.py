"""Who gets the model next, so that no request holds up a smaller one.

Requests are sorted into lanes by size, and each lane has its own threads. Within a lane, fair
queueing fills the next batch: requests go in the order in which they would finish if they shared
the model equally. Really sharing it would let all of them miss their deadline together.
"""

import asyncio
import threading
from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any

from inure.progress import note
from inure.runtime.victim import Outage
from inure.serving.metrics import Metrics
from inure.serving.settings import ServerSettings
from inure.serving.shapes import Refusal
from inure.text.spans import Texts

_LANE_SIZES, _SIZE_OF_AN_EMPTY_TEXT, _SIZE_OF_A_BATCH = (1_500, 20_000), 100, 20_000
"""In characters."""
LANES = len(_LANE_SIZES) + 1
_SECONDS_TO_STOP = 1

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


_Batch = dict[_Request, list[int]]
"""The places of the inputs that it holds of each request."""


def lane_for(inputs: Sequence[Texts]) -> int:
    return bisect_left(_LANE_SIZES, sum(map(_size, inputs)))


class Lane:
    """Call it from the event loop alone. A batch that outlasts the deadline has `stalled`."""

    def __init__(
        self,
        work: Work,
        settings: ServerSettings,
        threads: int,
        metrics: Metrics,
        on_stall: Callable[[], None] | None,
    ) -> None:
        self._work, self._settings, self._metrics = work, settings, metrics
        self._on_stall, self._idle, self._open = on_stall, threads, 0
        self._waiting: list[_Request] = []
        self._share = 0.0
        """The characters so far of a request that had always been waiting: virtual time."""
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self.stalled: set[int] = set()
        # The process would wait for the threads of an executor, also for one that is stuck.
        self._threads = [threading.Thread(target=self._run, daemon=True) for _ in range(threads)]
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
        loop = asyncio.get_running_loop()
        while self._idle and (batch := self._next_batch()):
            self._idle -= 1
            watchdog = loop.call_later(self._settings.deadline, self._stall, batch)
            self._jobs.put(partial(self._answer, batch, loop, watchdog))

    def _next_batch(self) -> _Batch:
        batch: _Batch = {}
        texts = size = 0
        while self._waiting and texts < self._settings.batch_size and size < _SIZE_OF_A_BATCH:
            request = self._waiting[0]
            batch.setdefault(request, []).append(request.taken)
            added = _size(request.inputs[request.taken])
            texts, size = texts + 1, size + added
            self._share += added / len(self._waiting)
            request.taken += 1
            if request.taken == len(request.inputs):
                self._waiting.pop(0)
                self._metrics.waiting.dec()
        return batch

    def _stall(self, batch: _Batch) -> None:
        self.stalled.add(id(batch))
        note(f"Warning: the model has been on one batch for {self._settings.deadline:g} s.")
        if self._on_stall:
            self._on_stall()

    def _finish(
        self, batch: _Batch, outcomes: Sequence[Outcome], watchdog: asyncio.TimerHandle
    ) -> None:
        watchdog.cancel()
        self.stalled.discard(id(batch))
        self._idle += 1
        for (request, places), outcome in zip(batch.items(), outcomes, strict=True):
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
            job()

    def _answer(
        self, batch: _Batch, loop: asyncio.AbstractEventLoop, watchdog: asyncio.TimerHandle
    ) -> None:
        requests = [[request.inputs[at] for at in places] for request, places in batch.items()]
        outcomes = self._outcomes(requests)
        with suppress(RuntimeError):  # The server has stopped meanwhile.
            loop.call_soon_threadsafe(self._finish, batch, outcomes, watchdog)

    def _outcomes(self, requests: Sequence[Sequence[Texts]]) -> list[Outcome]:
        """By halving, so that a text that the model fails on costs only its own request."""
        try:
            answers = iter(self._work([texts for inputs in requests for texts in inputs]))
            return [[next(answers) for _ in inputs] for inputs in requests]
        except Exception as error:  # A user's function may raise anything.
            if len(requests) == 1 or isinstance(error, Outage):
                return [error] * len(requests)
        middle = len(requests) // 2
        return self._outcomes(requests[:middle]) + self._outcomes(requests[middle:])
