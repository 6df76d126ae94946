"""Advances many searches together, so that the model gets full batches."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from inure.attacks.job import Job
from inure.attacks.scorer import Score, Scorer
from inure.text.spans import Texts

_SEARCHES_AT_ONCE, _SEARCHES_AT_ONCE_ON_GPU = 96, 512
_CHARACTERS_IN_FLIGHT = 8_000_000
"""Of the candidates in one round."""
_CHARACTERS_UNDER_ATTACK = 1_000_000
"""Of the rows whose searches have begun, each of which holds a list of its words."""


class _Group:
    """Searches whose candidates are scored in one go."""

    def __init__(self, waiting: Iterator[Job], size: int, scorer: Scorer) -> None:
        self._waiting, self._size, self._scorer = waiting, size, scorer
        self._resting: deque[Job] = deque()
        """Begun, but the last round had no room for them."""
        self.asking: list[tuple[Job, int]] = []
        self.encodings: list[Any] = []

    def prepare(self) -> Iterator[Job]:
        """Gather the next candidates, and yield the jobs that have ended."""
        self._resting.extend(job for job, _ in self.asking)
        self.asking, self.encodings = [], []
        inputs: list[Texts] = []
        in_flight = under_attack = 0
        while in_flight < _CHARACTERS_IN_FLIGHT:
            has_room = len(self.asking) < self._size and under_attack < _CHARACTERS_UNDER_ATTACK
            if self._resting:
                job = self._resting.popleft()
            elif has_room and (new := next(self._waiting, None)):
                job = new
            else:
                break
            own = job.next_inputs()
            if job.outcome:
                yield job
            else:
                self.asking.append((job, len(own)))
                inputs += own
                in_flight += sum(len(text) for texts in own for text in texts)
                under_attack += sum(map(len, job.row.texts))
        self.encodings = self._scorer.encode(inputs)

    def judge(self, scores: Iterable[Score]) -> None:
        remaining = iter(scores)
        for job, count in self.asking:
            job.take(list(islice(remaining, count)), self._scorer)


def run_jobs(jobs: Iterable[Job], scorer: Scorer) -> Iterator[Job]:
    """Yield each job as it ends."""
    if scorer.victim.on_gpu:
        yield from _in_turns(iter(jobs), scorer)
        return
    group = _Group(iter(jobs), _SEARCHES_AT_ONCE, scorer)
    yield from group.prepare()
    while group.asking:
        group.judge(scorer.scores(group.encodings))
        yield from group.prepare()


def _in_turns(waiting: Iterator[Job], scorer: Scorer) -> Iterator[Job]:
    """While the GPU scores one group, the other makes its candidates.

    Judging uses the model too, so it waits until nothing is being scored.
    """
    ready, other = (_Group(waiting, _SEARCHES_AT_ONCE_ON_GPU, scorer) for _ in range(2))
    yield from ready.prepare()
    with ThreadPoolExecutor(1) as worker:
        while ready.asking or other.asking:
            scoring = worker.submit(scorer.scores, ready.encodings)
            yield from other.prepare()
            ready.judge(scoring.result())
            ready, other = other, ready
