"""One attack on one row: its queries, and the judging of what its search finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mode

from inure.attacks.base import Request, Search
from inure.attacks.goal import Goal
from inure.attacks.scorer import Score, Scorer, mean_of
from inure.data.rows import Row
from inure.errors import first_line
from inure.models.classifier.gradients import estimated_changes
from inure.models.classifier.model import Classifier
from inure.spans import Edits, Texts, edit_texts


@dataclass(kw_only=True)
class Job:
    """`outcome` is empty until it ends. A settled row has no search."""

    row: Row
    attack: str
    max_queries: int
    search: Search | None = None
    outcome: str = ""
    detail: str | None = None
    edits: Edits = ()
    _seen: set[Texts] = field(default_factory=set)
    _has_tried: bool = False
    _request: Request | None = None
    _asked: list[Edits] = field(default_factory=list)
    _is_spent: bool = False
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
            request = self._request = (
                next(self.search) if self._margins is None else self.search.send(self._margins)
            )
        except StopIteration:
            self._end(None if self._has_tried else "no_candidates")
            return []
        self._asked, inputs = [], []
        if request.estimated_from is None:
            for edits in self._worth_asking(request.candidates, request.is_probe):
                texts = edit_texts(self.row.texts, edits)
                if texts not in self._seen and self.queries >= self.max_queries:
                    self._is_spent = True
                    break
                self._seen.add(texts)
                self._asked.append(edits)
                inputs.append(texts + self.row.context)
        return inputs

    def take(self, scores: Sequence[Score], scorer: Scorer) -> None:
        """End the job if it has succeeded, failed or run out of queries."""
        request = self._request
        assert request
        if request.estimated_from is not None:
            self._estimate(request.estimated_from, request.candidates, scorer)
            return
        self._has_tried |= bool(self._asked or self._is_spent) and not request.is_probe
        self._margins = self._judge(scores, scorer)
        if self._is_spent and not self.outcome:
            self._end("out_of_queries")

    def _worth_asking(self, candidates: Sequence[Edits], is_probe: bool) -> Sequence[Edits]:
        return candidates

    def _end(self, detail: str | None) -> None:
        self.outcome, self.detail = "held", detail

    def _judge(self, scores: Sequence[Score], scorer: Scorer) -> list[float]:
        """The margin of each of the request's candidates."""
        raise NotImplementedError

    def _estimate(self, start: Edits, candidates: Sequence[Edits], scorer: Scorer) -> None:
        raise NotImplementedError


@dataclass(kw_only=True)
class LabelJob(Job):
    """It ends with the first text that gets a wrong label."""

    goal: Goal
    predicted_class: int | None = None

    def _judge(self, scores: Sequence[Score], scorer: Scorer) -> list[float]:
        assert self._request
        margins = []
        for edits, score in zip(self._asked, scores, strict=True):
            if (
                not self._request.is_probe
                and not isinstance(score, str)
                and self.goal.is_met(score)
            ):
                score = self._confirm(edits, scorer.alone(edit_texts(self.row.texts, edits)))
            if isinstance(score, str):
                self.outcome, self.detail = "error", score
                break
            if self.outcome:
                break
            margins.append(self.goal.margin(score))
        return margins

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
