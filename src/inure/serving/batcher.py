"""Requests that arrive while the model is busy make its next batch. None waits for company."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from inure.runtime.victim import Outage
from inure.text.spans import Texts

_CHARACTERS_A_BATCH = 100_000

Work = Callable[[Sequence[Texts]], Sequence[Any]]
Outcome = Sequence[Any] | Exception


class _Waiting(NamedTuple):
    inputs: Sequence[Texts]
    answer: "asyncio.Future[Outcome]"


class Batcher:
    """Call it from the event loop alone. `work` runs in threads of its own."""

    def __init__(self, work: Work, batch_size: int, threads: int) -> None:
        self._work, self._batch_size, self._idle = work, batch_size, threads
        self._pool = ThreadPoolExecutor(threads, "inure-model")
        self._waiting: deque[_Waiting] = deque()

    def submit(self, inputs: Sequence[Texts]) -> "asyncio.Future[Outcome]":
        """Cancel it, and the model never sees these inputs, unless it has begun."""
        own = _Waiting(inputs, asyncio.get_running_loop().create_future())
        self._waiting.append(own)
        own.answer.add_done_callback(self._forget)
        # After the other requests that this turn of the loop has read.
        asyncio.get_running_loop().call_soon(self._start)
        return own.answer

    def count_waiting(self) -> int:
        return len(self._waiting)

    def close(self) -> None:
        self._pool.shutdown()

    def _forget(self, answer: "asyncio.Future[Outcome]") -> None:
        if answer.cancelled():
            self._waiting = deque(one for one in self._waiting if one.answer is not answer)

    def _start(self) -> None:
        if not (self._idle and self._waiting):
            return
        batch, texts, characters = [], 0, 0
        while self._waiting and texts < self._batch_size and characters < _CHARACTERS_A_BATCH:
            batch.append(own := self._waiting.popleft())
            texts += len(own.inputs)
            characters += sum(len(text) for one in own.inputs for text in one)
        self._idle -= 1
        requests = [one.inputs for one in batch]
        running = asyncio.get_running_loop().run_in_executor(self._pool, self._outcomes, requests)
        running.add_done_callback(lambda done: self._finish(batch, done.result()))

    def _finish(self, batch: Sequence[_Waiting], outcomes: Sequence[Outcome]) -> None:
        self._idle += 1
        for own, outcome in zip(batch, outcomes, strict=True):
            if not own.answer.done():
                own.answer.set_result(outcome)
        self._start()

    def _outcomes(self, requests: Sequence[Sequence[Texts]]) -> list[Outcome]:
        """By halving, so that a text that the model fails on costs only its own request."""
        try:
            answers = iter(self._work([one for inputs in requests for one in inputs]))
            return [[next(answers) for _ in inputs] for inputs in requests]
        except Exception as error:  # A user's function may raise anything.
            if len(requests) == 1 or isinstance(error, Outage):
                return [error] * len(requests)
        middle = len(requests) // 2
        return self._outcomes(requests[:middle]) + self._outcomes(requests[middle:])
