"""Advances many searches together, counts their queries and judges what they find."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from inure.attacks.base import Request, Search
from inure.attacks.scorer import Score, Scorer
from inure.data.rows import Row
from inure.models.victim import margin
from inure.spans import Edits, Texts, edit_texts

_SEARCHES_AT_ONCE = 96


@dataclass
class Job:
    """One attack on one row. `outcome` is empty until it ends. A settled row has no search."""

    row: Row
    attack: str
    true_class: int
    max_queries: int
    search: Search | None = None
    outcome: str = ""
    detail: str | None = None
    edits: Edits = ()
    predicted_class: int | None = None
    seen: set[Texts] = field(default_factory=set)
    has_tried: bool = False

    def __post_init__(self) -> None:
        self.seen.add(self.row.texts)

    @property
    def queries(self) -> int:
        """The distinct texts that it asked about, the clean one included."""
        return len(self.seen)


def run_jobs(jobs: Iterable[Job], scorer: Scorer) -> Iterator[Job]:
    """Yield each job as it ends."""
    waiting = iter(jobs)
    running: list[tuple[Job, list[float] | None]] = []
    while True:
        running += [(job, None) for job in islice(waiting, _SEARCHES_AT_ONCE - len(running))]
        if not running:
            return
        asking = []
        for job, margins in running:
            if request := _next_request(job, margins):
                asking.append((job, request, _within_budget(job, request)))
            else:
                yield job
        scores = iter(scorer.scores([texts for _, _, inputs in asking for texts in inputs]))
        running = []
        for job, request, inputs in asking:
            margins = _judge(job, request, inputs, list(islice(scores, len(inputs))), scorer)
            if job.outcome:
                yield job
            else:
                running.append((job, margins))


def _next_request(job: Job, margins: list[float] | None) -> Request | None:
    if job.search is None:
        return None
    try:
        return next(job.search) if margins is None else job.search.send(margins)
    except StopIteration:
        job.outcome, job.detail = "held", None if job.has_tried else "no_candidates"
        return None


def _within_budget(job: Job, request: Request) -> list[Texts]:
    inputs = []
    for edits in request.candidates:
        texts = edit_texts(job.row.texts, edits)
        if texts not in job.seen and job.queries >= job.max_queries:
            break
        job.seen.add(texts)
        inputs.append(texts)
    return inputs


def _judge(
    job: Job, request: Request, inputs: list[Texts], scores: list[Score], scorer: Scorer
) -> list[float]:
    """End the job if it has succeeded, failed or run out of queries. Return the margins."""
    job.has_tried |= not request.is_probe
    margins = []
    for edits, texts, score in zip(request.candidates, inputs, scores, strict=False):
        if not request.is_probe and not isinstance(score, str) and score.argmax() != job.true_class:
            score = scorer.alone(texts)
            if not isinstance(score, str) and score.argmax() != job.true_class:
                job.outcome, job.edits, job.predicted_class = "broken", edits, int(score.argmax())
                return []
        if isinstance(score, str):
            job.outcome, job.detail = "error", score
            return []
        margins.append(margin(score, job.true_class))
    if len(inputs) < len(request.candidates):
        job.outcome, job.detail = "held", "out_of_queries"
    return margins
