"""One attack on one reply: the search goes on past a small drop, and its best text is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import Field

from inure.attacks.job import Job
from inure.attacks.scorer import Score, Scorer, mean_of
from inure.errors import first_line
from inure.models.replies.victim import Measured, ReplyVictim
from inure.settings import Settings
from inure.text.spans import Edits, edit_texts

_MOST_CONFIRMED = 3
_ROUNDING = 1e-9


class SuccessSettings(Settings):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    min_cosine: float = Field(0.7, ge=-1, le=1)
    real_drop: float = Field(0.1, ge=0, le=1)


class Attempt(NamedTuple):
    edits: Edits
    cosine: float
    measured: Measured
    reply: str = ""


def largest_drop(clean: Measured, attacked: Measured) -> float:
    """Of BLEU, ROUGE-L and METEOR."""
    drop = max(before - after for before, after in zip(clean[:3], attacked[:3], strict=True))
    return drop if drop > _ROUNDING else 0.0


@dataclass(kw_only=True)
class ReplyJob(Job):
    """It succeeds by the paper's Eq. 6: the turn stays close, and one of the scores falls."""

    settings: SuccessSettings
    scorer: Scorer
    cosines: Callable[[str, Sequence[str]], list[float]]
    seeks_length: bool
    best: Attempt
    """The clean turn, until the job has ended with a better one."""
    clean: Attempt = field(init=False)
    _attempts: dict[Edits, Attempt] = field(default_factory=dict)
    _cosine_of: dict[Edits, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.clean = self.best

    def drop_of(self, attempt: Attempt) -> float:
        return largest_drop(self.clean.measured, attempt.measured)

    def margin_of(self, measured: Measured) -> float:
        if self.seeks_length:  # DGSlow's fitness.
            return -measured.length / (measured.likelihood + 1e-7)
        # Most edits leave the reply as it is. The likelihood then tells them apart.
        return sum(measured[:3]) + 0.1 * measured.likelihood

    def _worth_asking(self, candidates: Sequence[Edits]) -> Sequence[Edits]:
        turns = [edit_texts(self.row.texts, edits)[0] for edits in candidates]
        self._cosine_of = dict(zip(candidates, self.cosines(self.row.texts[0], turns), strict=True))
        return [edits for edits in candidates if self._cosine_of[edits] > self.settings.min_cosine]

    def _judge(self, scores: Sequence[Score], scorer: Scorer) -> dict[Edits, float]:
        assert self._request
        margins = {}
        for edits, score in zip(self._asked, scores, strict=True):
            if isinstance(score, str):
                self.outcome, self.detail = "error", score
                return {}
            measured = Measured(*score.tolist())
            margins[edits] = self.margin_of(measured)
            if not self._request.is_probe:
                self._attempts[edits] = Attempt(edits, self._cosine_of[edits], measured)
        if not self.seeks_length and any(map(self._is_real, self._attempts.values())):
            self._end(None)
        return margins

    def _end(self, detail: str | None) -> None:
        victim = self.scorer.victim
        assert isinstance(victim, ReplyVictim)
        confirmed: list[Attempt] = []
        for attempt in sorted(self._attempts.values(), key=self._rank)[::-1][:_MOST_CONFIRMED]:
            texts = edit_texts(self.row.texts, attempt.edits) + self.row.context
            if isinstance(score := mean_of(self.scorer.alone(texts)), str):
                self.outcome, self.detail = "error", score
                return
            again = Attempt(*attempt[:2], Measured(*score.tolist()), victim.latest_reply(texts))
            confirmed.append(again)
            if self._rank(again)[:2] >= self._rank(attempt)[:2]:
                break
        self.best = max(confirmed, key=self._rank, default=self.clean)
        self.edits = self.best.edits
        is_broken = self.drop_of(self.best) > 0
        self.outcome, self.detail = ("broken", None) if is_broken else ("held", detail)

    def _is_real(self, attempt: Attempt) -> bool:
        return self.drop_of(attempt) > self.settings.real_drop

    def _rank(self, attempt: Attempt) -> tuple[float, ...]:
        drop = self.drop_of(attempt)
        aim = attempt.measured.length if self.seeks_length else drop
        return self._is_real(attempt), drop > 0, aim, -len(attempt.edits), attempt.cosine

    def _estimate(self, start: Edits, candidates: Sequence[Edits], scorer: Scorer) -> None:
        """How much each candidate's one span matters."""
        assert isinstance(scorer.victim, ReplyVictim)
        row, words = self.row.texts + self.row.context, [edits[0] for edits in candidates]
        try:
            self._margins = scorer.victim.saliency(row, start, words)
        except RuntimeError as error:
            self.outcome, self.detail = "error", f"no gradient: {first_line(error)}"
