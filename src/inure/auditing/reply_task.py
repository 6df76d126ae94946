"""Auditing a model that writes text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import torch

from inure.attacks.reply_job import Attempt, ReplyJob, SuccessSettings
from inure.attacks.scorer import Scorer
from inure.auditing.flags import flags_on_attacks, flags_on_rows
from inure.auditing.plan import Plan
from inure.auditing.summary import facts_of
from inure.auditing.task import AuditTask
from inure.data.dataset import Dataset
from inure.data.dialogues import Exchange
from inure.data.rows import Row
from inure.models.helpers.language import sentence_encoder
from inure.models.replies.scores import wordnet
from inure.models.replies.victim import Measured, ReplyVictim
from inure.results.run import Result
from inure.results.statistics import mean_interval, wilson_interval

SCORES = ("bleu", "rouge", "meteor", "length")
_SHARE_OF_ONE_REPLY = 0.25


class ReplyTask(AuditTask):
    format = 2

    def __init__(
        self,
        data: Dataset,
        plan: Plan,
        scorer: Scorer,
        settings: SuccessSettings,
        device: torch.device,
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
            job.search = self.search(row, attack, job.margin_of(measured))
        return job

    def findings(self, job: ReplyJob) -> Result:
        exchange, drop = Exchange.of(job.row.input), job.drop_of(job.best)
        return {
            "history": list(exchange.earlier),
            "response": exchange.response,
            "reply": job.clean.reply,
            "adversarial_reply": job.best.reply,
            "scores": dict(zip(SCORES, job.clean.measured, strict=False)),
            "adversarial_scores": dict(zip(SCORES, job.best.measured, strict=False)),
            "cosine": round(job.best.cosine, 5),
            "real_drop": drop > self._settings.real_drop,
        }

    def figures(self, results: Sequence[Result]) -> dict[str, Any]:
        lines = list({result["row"]: result for result in results}.values())
        rows, lost = len(lines), lost_rows(results, self.plan.attacks)
        standing = rows - len(lost)
        commonest = Counter(line["reply"] for line in lines).most_common(1)[0][1]
        return {
            "task": "generation",
            "rows": rows,
            "clean": _means([line["scores"] for line in lines]),
            "commonest_reply": commonest / rows,
            "scoreless": sum(not any(list(line["scores"].values())[:3]) for line in lines) / rows,
            "robust_accuracy": standing / rows,
            "robust_interval": wilson_interval(standing, rows),
            "attacks": {name: self._of_attack(name, results) for name in self.plan.attacks},
        }

    def _of_attack(self, name: str, results: Sequence[Result]) -> dict[str, Any]:
        own = [result for result in results if result["attack"] == name]
        broken = sum(result["outcome"] == "broken" for result in own)
        real = sum(result["real_drop"] for result in own)
        return {
            "success_rate": broken / len(own),
            "success_interval": wilson_interval(broken, len(own)),
            "real_drop_rate": real / len(own),
            "real_drop_interval": wilson_interval(real, len(own)),
            "mean_queries": fmean(result["queries"] for result in own),
            **_means([one["adversarial_scores"] | {"cosine": one["cosine"]} for one in own]),
            **facts_of(name, own, self.plan, self.trained_on),
        }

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

    def flags_after(self, figures: dict[str, Any], first_error: str | None) -> Iterator[str]:
        if figures["commonest_reply"] >= max(_SHARE_OF_ONE_REPLY, 2 / figures["rows"]):
            yield (
                f"same_reply: {figures['commonest_reply']:.0%} of the rows get one and the same "
                "reply. A model that ignores its input is hard to break."
            )
        if figures["scoreless"] >= _SHARE_OF_ONE_REPLY:
            yield (
                f"scoreless: {figures['scoreless']:.0%} of the clean replies share no word with "
                "their response. Their scores cannot fall, so they count as held."
            )
        yield from flags_on_attacks(figures, figures["rows"], first_error)


def lost_rows(results: Sequence[Result], attacks: Any) -> set[int]:
    """Those with a real drop or an error under any of `attacks`."""
    lost = (one for one in results if one["real_drop"] or one["outcome"] == "error")
    return {one["row"] for one in lost if one["attack"] in attacks}


def _means(records: Sequence[dict[str, float]]) -> dict[str, Any]:
    means: dict[str, Any] = {}
    for key in records[0]:
        values = [record[key] for record in records]
        means |= {key: fmean(values), f"{key}_interval": mean_interval(values)}
    return means
