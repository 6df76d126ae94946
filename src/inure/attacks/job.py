"""One attack on one row: its queries, and the judging of what its search finds."""

import math
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import mode

from inure.attacks.base import Request, Search
from inure.attacks.budget import Budget
from inure.attacks.goal import Goal
from inure.attacks.scorer import Score, Scorer, mean_of
from inure.data.rows import Row
from inure.errors import first_line
from inure.runtime.scale import Logits
from inure.text.spans import Edits, Texts, edit_texts

REFUSED = 1e6
"""The margin of a candidate that is over the budget, or has strayed too far to count."""
_CHARACTERS_A_STEP = 1_000_000
"""A request for more is served in several steps."""


@dataclass(kw_only=True)
class Job:
    """`outcome` is empty until it ends. A settled row has no search."""

    row: Row
    attack: str
    max_queries: int
    search: Search | None = None
    budget: Budget | None = None
    outcome: str = ""
    detail: str | None = None
    edits: Edits = ()
    _tried: set[int] = field(default_factory=set)
    _seen: set[int] = field(default_factory=set)
    """Hashes, so that long texts cost no memory."""
    _request: Request | None = None
    _asked: list[Edits] = field(default_factory=list)
    _unasked: deque[Edits] = field(default_factory=deque)
    _answered: dict[Edits, float] = field(default_factory=dict)
    _is_spent: bool = False
    _margins: list[float] | None = None

    def __post_init__(self) -> None:
        self._seen.add(hash(self.row.texts))

    @property
    def queries(self) -> int:
        """The distinct texts that it asked about, the clean one included."""
        return len(self._seen)

    @property
    def candidates(self) -> int:
        """How many of those could have broken the row. The others only measured."""
        return min(len(self._tried), self.queries)

    def next_inputs(self) -> list[Texts]:
        """Advance the search, which may end the job. `take` gets the scores of these texts."""
        if self.outcome or self.search is None:
            return []
        if not self._unasked:
            self._advance(self.search)
        self._asked, inputs, room = [], [], _CHARACTERS_A_STEP
        while self._unasked and room > 0:
            edits = self._unasked.popleft()
            texts = edit_texts(self.row.texts, edits)
            if hash(texts) not in self._seen and self.queries >= self.max_queries:
                self._is_spent = True
                break
            self._seen.add(hash(texts))
            self._asked.append(edits)
            inputs.append(texts + self.row.context)
            room -= sum(map(len, texts))
        return inputs

    def _advance(self, search: Search) -> None:
        try:
            request = next(search) if self._margins is None else search.send(self._margins)
        except StopIteration:
            self._end(None if self.candidates else "no_candidates")
            return
        self._request, self._answered, wanted = request, {}, request.candidates
        if request.estimated_from is None:
            if not request.is_probe:
                wanted = self._worth_asking(self.budget.allowed(wanted) if self.budget else wanted)
            self._unasked.extend(wanted)

    def take(self, scores: Sequence[Score], scorer: Scorer) -> None:
        """End the job if it has succeeded, failed or run out of queries."""
        request = self._request
        assert request
        if request.estimated_from is not None:
            self._estimate(request.estimated_from, request.candidates, scorer)
            return
        self._tried.update(() if request.is_probe else map(hash, self._asked))
        self._answered |= self._judge(scores, scorer)
        if not self._unasked:
            self._margins = [self._answered.get(edits, REFUSED) for edits in request.candidates]
        if self._is_spent and not self.outcome:
            self._end("out_of_queries")

    def _worth_asking(self, candidates: Sequence[Edits]) -> Sequence[Edits]:
        return candidates

    def _end(self, detail: str | None) -> None:
        self.outcome, self.detail = "held", detail

    def _judge(self, scores: Sequence[Score], scorer: Scorer) -> dict[Edits, float]:
        """The margin of each candidate that was asked about."""
        raise NotImplementedError

    def _estimate(self, start: Edits, candidates: Sequence[Edits], scorer: Scorer) -> None:
        raise NotImplementedError


@dataclass(kw_only=True)
class LabelJob(Job):
    """It ends with the first text that gets a wrong label."""

    goal: Goal
    raised: tuple[int, ...] | None = None
    """For the clean text, and then for the one that broke the row."""
    closest: tuple[float, Edits] = (math.inf, ())
    """The candidate with the lowest margin."""
    confirmed: Logits | None = None
    dropped: set[int] = field(default_factory=set)
    """The true classes that some candidate no longer raised."""

    def _judge(self, scores: Sequence[Score], scorer: Scorer) -> dict[Edits, float]:
        assert self._request
        margins, is_probe = {}, self._request.is_probe
        is_final = not (is_probe or self._request.is_draft)
        for edits, score in zip(self._asked, scores, strict=True):
            if not (is_probe or isinstance(score, str) or edits == self.edits != ()):
                score = self._of_candidate(edits, score, scorer)
            if self.confirmed is not None and (is_final or isinstance(score, str)):
                self.outcome = "broken"
            elif isinstance(score, str):
                self.outcome, self.detail = "error", score
            if self.outcome or isinstance(score, str):
                break
            margins[edits] = margin = self.goal.margin(score)
            if not is_probe and margin < self.closest[0]:
                self.closest = margin, edits
        return margins

    def _end(self, detail: str | None) -> None:
        """A draft stands if the search finds nothing smaller."""
        self.outcome, self.detail = ("held", detail) if self.confirmed is None else ("broken", None)

    def _of_candidate(self, edits: Edits, logits: Logits, scorer: Scorer) -> Score:
        goal = self.goal
        if len(goal.true_classes) > 1:
            self.dropped |= set(goal.true_classes) - set(goal.decision.raised(logits))
        if not goal.is_met(logits):
            return logits
        draws = scorer.alone(edit_texts(self.row.texts, edits))
        score = mean_of(draws)
        fooled = [one for one in draws if not isinstance(one, str) and goal.is_met(one)]
        if not isinstance(score, str) and len(fooled) > len(draws) / 2:
            self.edits, self.confirmed = edits, score
            self.raised = mode(map(goal.decision.raised, fooled))
        return score

    def _estimate(self, start: Edits, candidates: Sequence[Edits], scorer: Scorer) -> None:
        first, *others = (edit_texts(self.row.texts, edits) for edits in (start, *candidates))
        classes = self.goal.true_classes[0], self.goal.wanted_class
        if self._request and self._request.wants_sizes:
            self._margins = [0.0] * len(others)
            with suppress(RuntimeError):
                self._margins = scorer.victim.sensitivities(first, others, classes[0])
            return
        try:
            self._margins = scorer.victim.estimated_changes(first, others, *classes)
        except RuntimeError as error:  # Quantised weights, for one, have no gradient.
            self.outcome, self.detail = "error", f"no gradient: {first_line(error)}"
