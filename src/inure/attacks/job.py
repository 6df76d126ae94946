"""One attack on one row: its queries, and the judging of what its search finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mode

from inure.attacks.base import Request, Search
from inure.attacks.goal import Goal
from inure.attacks.scorer import Score, Scorer, mean_of
from inure.data.rows import Row
from inure.errors import first_line
from inure.models.classifier import Classifier
from inure.models.gradients import estimated_changes
from inure.spans import Edits, Texts, edit_texts


@dataclass
class Job:
    """`outcome` is empty until it ends. A settled row has no search."""

    row: Row
    attack: str
    goal: Goal
    max_queries: int
    search: Search | None = None
    outcome: str = ""
    detail: str | None = None
    edits: Edits = ()
    predicted_class: int | None = None
    _seen: set[Texts] = field(default_factory=set)
    _has_tried: bool = False
    _request: Request | None = None
    _inputs: list[Texts] = field(default_factory=list)
    _margins: list[float] | None = None

    def __post_init__(self) -> None:
        self._seen.add(self.row.texts)

    @property
    def queries(self) -> int:
        """The distinct texts that it asked about, the clean one included."""
        return len(self._seen)

    def next_inputs(self) -> list[Texts]:
        """Advance the search, which may end the job. `take` gets the scores of these texts."""
        if self.outcome or self.search is None:
            return []
        try:
            self._request = (
                next(self.search) if self._margins is None else self.search.send(self._margins)
            )
        except StopIteration:
            self.outcome, self.detail = "held", None if self._has_tried else "no_candidates"
            return []
        self._inputs = []
        if self._request.estimated_from is None:
            for edits in self._request.candidates:
                texts = edit_texts(self.row.texts, edits)
                if texts not in self._seen and self.queries >= self.max_queries:
                    break
                self._seen.add(texts)
                self._inputs.append(texts)
        return self._inputs

    def take(self, scores: Sequence[Score], scorer: Scorer) -> None:
        """End the job if it has succeeded, failed or run out of queries."""
        request = self._request
        assert request
        if request.estimated_from is not None:
            self._estimate(request.estimated_from, request.candidates, scorer)
            return
        self._has_tried |= not request.is_probe
        self._margins = []
        for edits, texts, score in zip(request.candidates, self._inputs, scores, strict=False):
            if not request.is_probe and not isinstance(score, str) and self.goal.is_met(score):
                score = self._confirm(edits, scorer.alone(texts))
            if isinstance(score, str):
                self.outcome, self.detail = "error", score
                return
            if self.outcome:
                return
            self._margins.append(self.goal.margin(score))
        if len(self._inputs) < len(request.candidates):
            self.outcome, self.detail = "held", "out_of_queries"

    def _confirm(self, edits: Edits, draws: Sequence[Score]) -> Score:
        score = mean_of(draws)
        fooled = [d.argmax() for d in draws if not isinstance(d, str) and self.goal.is_met(d)]
        if not isinstance(score, str) and len(fooled) > len(draws) / 2:
            self.outcome, self.edits, self.predicted_class = "broken", edits, int(mode(fooled))
        return score

    def _estimate(self, start: Edits, candidates: Sequence[Edits], scorer: Scorer) -> None:
        assert isinstance(scorer.victim, Classifier)
        texts = [edit_texts(self.row.texts, edits) for edits in (start, *candidates)]
        try:
            self._margins = estimated_changes(scorer.victim, texts[0], texts[1:], *self.goal)
        except RuntimeError as error:  # Quantised weights, for one, have no gradient.
            self.outcome, self.detail = "error", f"no gradient: {first_line(error)}"
