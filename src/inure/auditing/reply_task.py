"""Auditing a model that writes text."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from inure.attacks.reply_job import Attempt, ReplyJob, SuccessSettings
from inure.attacks.scorer import Scorer
from inure.auditing.flags import flags_on_attacks, flags_on_rows
from inure.auditing.plan import Plan
from inure.auditing.summary import facts_of
from inure.auditing.task import AuditTask
from inure.data.dataset import Dataset
from inure.data.dialogues import Exchange
from inure.data.rows import Row
from inure.models.helpers.lazy import sentence_encoder
from inure.models.replies.scores import wordnet
from inure.models.replies.victim import Measured, ReplyVictim
from inure.results.lines import ReplyLine, lost_replies
from inure.results.statistics import mean_interval, wilson_interval
from inure.results.summary import ReplyAttack, ReplyScores, ReplySummary

SCORES = ("bleu", "rouge", "meteor", "length")
_SHARE_OF_ONE_REPLY = 0.25


class ReplyTask(AuditTask):
    def __init__(
        self,
        data: Dataset,
        plan: Plan,
        scorer: Scorer,
        settings: SuccessSettings,
        device: str | None,
    ) -> None:
        super().__init__(data, plan, scorer)
        self._settings, self._encoder = settings, sentence_encoder(settings.encoder, device)
        self._replies: dict[int, str] = {}

    def score_clean_rows(self) -> None:
        super().score_clean_rows()
        victim = self.scorer.victim
        assert isinstance(victim, ReplyVictim)
        scored = (row for row in self.data.rows if not isinstance(self.clean[row.index], str))
        self._replies = {row.index: victim.latest_reply(row.input) for row in scored}

    def setup(self) -> dict[str, Any]:
        return {"success": self._settings.model_dump(), "meteor_synonyms": bool(wordnet())}

    def comparable_scores(self) -> list[float | None]:
        """The mean, since batching may change a single greedy reply."""
        scored = [score[1] for score in self.clean.values() if not isinstance(score, str)]
        return [round(fmean(scored), 3) if len(scored) == len(self.clean) else None]

    def job(self, row: Row, attack: str) -> ReplyJob:
        score = self.clean[row.index]
        measured = Measured(*([0.0] * 5 if isinstance(score, str) else score.tolist()))
        job = ReplyJob(
            row=row,
            attack=attack,
            max_queries=self.plan.max_queries,
            settings=self._settings,
            scorer=self.scorer,
            cosines=self._encoder.cosines,
            seeks_length=self.plan.attacks[attack].seeks_length,
            best=Attempt((), 1.0, measured, self._replies.get(row.index, "")),
        )
        if isinstance(score, str):
            job.outcome, job.detail = "error", score
        else:
            self.start_search(job, job.margin_of(measured))
        return job

    def line(self, job: ReplyJob, shared: Mapping[str, Any]) -> ReplyLine:
        exchange = Exchange.of(job.row.input)
        return ReplyLine(
            **shared,
            history=list(exchange.earlier),
            response=exchange.response,
            reply=job.clean.reply,
            adversarial_reply=job.best.reply,
            scores=dict(zip(SCORES, job.clean.measured, strict=False)),
            adversarial_scores=dict(zip(SCORES, job.best.measured, strict=False)),
            cosine=round(job.best.cosine, 5),
            real_drop=job.drop_of(job.best) > self._settings.real_drop,
        )

    def summary(self, lines: Sequence[ReplyLine], shared: Mapping[str, Any]) -> ReplySummary:
        rows = list({line.row: line for line in lines}.values())
        standing = len(rows) - len(lost_replies(lines, self.plan.attacks))
        commonest = Counter(line.reply for line in rows).most_common(1)[0][1]
        return ReplySummary(
            **shared,
            rows=len(rows),
            clean=ReplyScores(**_means([line.scores for line in rows])),
            commonest_reply=commonest / len(rows),
            scoreless=sum(not any(list(line.scores.values())[:3]) for line in rows) / len(rows),
            robust_accuracy=standing / len(rows),
            robust_interval=wilson_interval(standing, len(rows)),
            attacks={name: self._of_attack(name, lines) for name in self.plan.attacks},
        )

    def _of_attack(self, name: str, lines: Sequence[ReplyLine]) -> ReplyAttack:
        own = [line for line in lines if line.attack == name]
        broken = sum(line.outcome == "broken" for line in own)
        real = sum(line.real_drop for line in own)
        return ReplyAttack(
            success_rate=broken / len(own),
            success_interval=wilson_interval(broken, len(own)),
            real_drop_rate=real / len(own),
            real_drop_interval=wilson_interval(real, len(own)),
            mean_queries=fmean(line.queries for line in own),
            **_means([line.adversarial_scores | {"cosine": line.cosine} for line in own]),
            **facts_of(name, own, self.plan, self.scorer.victim.trained_on),
        )

    def flags_before(self) -> Iterator[str]:
        if not wordnet():
            yield (
                "meteor_without_synonyms: NLTK's WordNet is not installed, so METEOR matches words "
                "and their stems only, and is somewhat lower than published. "
                "`python -m nltk.downloader wordnet` adds it."
            )
        if self.scorer.is_randomised:
            search, confirming = self.scorer.draws
            yield (
                f"randomised: The model replies to one text in different ways. Scores are means of "
                f"{search} replies, and of {confirming} for an example, so small drops are chance."
            )
        yield from flags_on_rows(self.data, self.scorer.victim)

    def flags_after(self, summary: ReplySummary, first_error: str | None) -> Iterator[str]:
        if summary.commonest_reply >= max(_SHARE_OF_ONE_REPLY, 2 / summary.rows):
            yield (
                f"same_reply: {summary.commonest_reply:.0%} of the rows get one and the same "
                "reply. A model that ignores its input is hard to break."
            )
        if summary.scoreless >= _SHARE_OF_ONE_REPLY:
            yield (
                f"scoreless: {summary.scoreless:.0%} of the clean replies share no word with "
                "their response. Their scores cannot fall, so they count as held."
            )
        yield from flags_on_attacks(summary, summary.rows, first_error)


def _means(records: Sequence[dict[str, float]]) -> dict[str, Any]:
    means: dict[str, Any] = {}
    for key in records[0]:
        values = [record[key] for record in records]
        means |= {key: fmean(values), f"{key}_interval": mean_interval(values)}
    return means
