"""From a model and labelled rows to a guard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from inure.auditing.thresholds import check_enough, is_benign
from inure.data.labels import LabelMatch
from inure.data.rows import Row
from inure.errors import InputError
from inure.guarding import calibration
from inure.guarding.asking import Asker, Evidence
from inure.guarding.calibration import BenignEvidence, Limits, Lowering, Remembered
from inure.guarding.guarded import SUREST
from inure.guarding.pricing import Pricing, cheaper
from inure.guarding.record import GuardRecord, ModelRecord
from inure.guarding.settings import GuardSettings
from inure.guarding.windows import Windowing, WindowPlan, count_words
from inure.guarding.words import learn_vocabulary
from inure.languages.known import identify_all, language_named
from inure.reading.restorer import Restorer
from inure.runtime.decision import Decision, bar_for
from inure.runtime.scale import Scale
from inure.runtime.stages import Stage
from inure.runtime.victim import Victim
from inure.seeds import rng_for
from inure.text.spans import Texts

_MOST_ROWS, _MOST_POSITIVES_ASKED, _LEAST_BENIGN_ROWS = 4000, 300, 30
_MOST_CALIBRATED_WORDS, _MOST_POSITIVES_WINDOWED = 60_000, 150
_SHARE_THAT_TEACHES = 1 / 3
_LEAST_WIDEST, _MOST_WIDEST = 48, 300
_REBATE = 0.6


@dataclass(frozen=True)
class Fitting:
    victim: Victim
    """With the owner's threshold, if they named one."""
    labels: LabelMatch
    watched: Sequence[int]
    rate: float | None
    """None keeps the model's own."""
    settings: GuardSettings
    seed: int

    def check(self, rows: Sequence[Row]) -> None:
        for at in self.watched:
            name, benign = (
                self.labels.name_of(at),
                sum(is_benign(one, self.labels, at) for one in rows),
            )
            if self.rate is not None:
                check_enough(benign, self.rate, name)
            if benign < _LEAST_BENIGN_ROWS:
                raise InputError(
                    f"A guard needs at least {_LEAST_BENIGN_ROWS} benign rows to calibrate on, "
                    f"besides those that are audited, and {name} has {benign}. Add benign rows."
                )

    def fit(
        self,
        rows: Sequence[Row],
        model: ModelRecord,
        language: str | None,
        pairs: Sequence[tuple[str, str]],
    ) -> tuple[GuardRecord, Restorer]:
        rng, decision = rng_for(self.seed, "guard"), as_guarded(self.victim.decision)
        asker = Asker(self.victim, decision, self.watched)
        distinct = list({row.texts: row for row in rows}.values())
        rng.shuffle(distinct)
        positive = [row.texts for row in distinct if self._has_a_label(row)][:_MOST_ROWS]
        others = [row for row in distinct if not self._has_a_label(row)]
        benign = [row for row in others if self._marks(row).any()][:_MOST_ROWS]
        if not positive:
            raise InputError("No row that is left to fit the guard on has the label of --evade.")

        bare = asker.exact([row.texts for row in benign], "Scoring benign rows")
        caught = asker.exact(positive[:_MOST_POSITIVES_ASKED], "Scoring the others")
        unit = _spread(bare, caught)
        bars = self._bars(asker, benign, bare, positive[:_MOST_POSITIVES_ASKED], caught)

        # Rows that have taught it their words would raise fewer doubts than new ones.
        cut = min(
            math.ceil(_SHARE_THAT_TEACHES * len(benign)), max(len(benign) - _LEAST_BENIGN_ROWS, 0)
        )
        teaching, calibrating = [row.texts for row in benign[:cut]], _within_budget(benign[cut:])
        found = [language_named(language)] if language else identify_all(positive + teaching)
        languages = found or [language_named("english")]
        confirmed = [(clean,) * len(positive[0]) for clean, _ in pairs]
        vocabulary = learn_vocabulary(
            asker, languages, positive + confirmed, teaching, self.settings.words, unit
        )
        # Only benign rows teach it words: a disguise among the others must not become one.
        learnt = Restorer.learn((text for texts in teaching for text in texts), pairs=pairs).learnt
        restorer = Restorer([one.name for one in languages], learnt)
        thresholds = {
            at: decision.scale.score_of(bar) for at, bar in zip(self.watched, bars, strict=True)
        }
        draft = GuardRecord(
            model=model,
            classes=list(self.victim.classes),
            decision=decision.with_thresholds(thresholds | self.victim.decision.thresholds),
            shifts={},
            calibration={},
            settings=self.settings,
            unit=unit,
            languages=list(restorer.languages),
            windows=self._window_plan(positive + teaching, positive, unit),
            vocabulary=vocabulary,
        )
        short = [texts for texts in positive if max(map(count_words, texts)) <= draft.windows.short]
        usual = short[:_MOST_POSITIVES_WINDOWED]
        limits = list(map(calibration.limits_of, bars, bare.T, caught.T))
        return self._calibrated(draft, restorer, asker, calibrating, usual, limits), restorer

    def _has_a_label(self, row: Row) -> bool:
        if not row.marks:
            return self.labels.class_of[row.label] in self.watched
        marks = zip(self.labels.class_of.values(), row.marks, strict=True)
        return any(mark and at in self.watched for at, mark in marks)

    def _marks(self, row: Row) -> Evidence:
        """For each guarded class, whether the row is known to lack it."""
        return np.array([is_benign(row, self.labels, at) for at in self.watched])

    def _bars(
        self,
        asker: Asker,
        benign: Sequence[Row],
        bare: Evidence,
        positive: Sequence[Texts],
        caught: Evidence,
    ) -> Evidence:
        """The evidence at which the bare model flags a text."""
        decision, bars = asker.decision, []
        asked, evidence = [*(row.texts for row in benign), *positive], np.vstack([bare, caught])
        known = np.array([self._marks(row) for row in benign]) & ~np.isnan(bare)
        for column, at in enumerate(self.watched):
            if (given := decision.threshold(at)) is not None and self.rate is None:
                bars.append(decision.scale.evidence_of(given))
            elif self.rate is not None and not self.victim.gives_labels_only:
                bars.append(bar_for(bare[known[:, column], column].tolist(), self.rate))
            else:
                flagged = np.array([at in asker.raised.get(texts, ()) for texts in asked])
                bars.append(_own_bar(evidence[:, column], flagged))
            share = float(np.mean(bare[known[:, column], column] >= bars[-1]))
            is_past_all = decision.scale is not Scale.RAW and bars[-1] > SUREST
            if self.rate is not None and (is_past_all or share > 2 * self.rate):
                raise InputError(
                    f"{self.victim.name} is certain about more than {self.rate:.1%} of the benign "
                    "rows, so no threshold gives that rate. Leave out --false-positive-rate."
                )
        return np.array(bars)

    def _window_plan(
        self, texts: Sequence[Texts], positive: Sequence[Texts], unit: float
    ) -> WindowPlan:
        typical = max(round(median(max(map(count_words, one)) for one in positive)), 4)
        long = " ".join(one[0] for one in texts[:2000])[:20_000]
        read = self.victim.visible((long, *positive[0][1:]))[0]
        room = _MOST_WIDEST if read == len(long) else max(count_words(long[:read]), 4)
        widest = min(max(2 * typical, _LEAST_WIDEST), room, _MOST_WIDEST)
        return WindowPlan(typical=typical, widest=widest, rebate=_REBATE * unit)

    def _calibrated(
        self,
        draft: GuardRecord,
        restorer: Restorer,
        asker: Asker,
        rows: Sequence[Row],
        positive: Sequence[Texts],
        limits: Sequence[Limits],
    ) -> GuardRecord:
        bars, plan = np.array([one.bar for one in limits]), draft.windows
        inputs, heat = [row.texts for row in rows], draft.vocabulary.heat
        bare, marks = asker.exact(inputs, "Calibrating"), np.array(list(map(self._marks, rows)))
        earlier = Remembered([one for one in draft.stages(restorer) if one.name != Windowing.name])

        def evidence(plan: WindowPlan, raised: Evidence) -> list[BenignEvidence]:
            """For each class. A plan without prices gives no windows."""
            stages: list[Stage] = [earlier, Windowing(plan, heat)] if plan.prices else [earlier]
            texts = calibration.scored(asker, stages, inputs, is_exact=True)
            return calibration.by_class(texts, bare, marks, raised)

        def lowered(plan: WindowPlan, raised: Evidence) -> list[Lowering]:
            return [
                calibration.lowered_where_flat(own, limit.bar, draft.unit)
                if self.victim.has_flat_scores or not len(own.bare)
                else calibration.lowered(*own, limit)
                for own, limit in zip(evidence(plan, raised), limits, strict=True)
            ]

        lowerings = lowered(plan, bars)
        raised = bars + np.sum(lowerings, axis=1)
        if self.settings.windows:
            passing = [one for one, own in zip(inputs, bare, strict=True) if (own < bars).all()]
            pricing = Pricing(asker, [earlier], Windowing(plan, heat), raised)
            plan = pricing.plan(
                passing or inputs,
                min(sum(one.rate for one in limits), 1),
                self.settings.long_text_rate,
                rng_for(self.seed, "long texts"),
            )
            plan = pricing.with_least_heat(plan, positive)
            lowerings = lowered(plan, raised)
            # The shift has grown to make room for the windows, which must not pay for that again.
            plan = cheaper(plan, max(float((bars + np.sum(lowerings, axis=1) - raised).min()), 0))
        figures = map(calibration.measured, evidence(plan, bars), lowerings, bars)
        shifts, surcharges = zip(*lowerings, strict=True)
        fitted = {
            "shifts": dict(zip(self.watched, shifts, strict=True)),
            "surcharges": dict(zip(self.watched, surcharges, strict=True)),
            "calibration": dict(zip(map(self.labels.name_of, self.watched), figures, strict=True)),
        }
        return draft.model_copy(update={"windows": plan, **fitted})


def as_guarded(decision: Decision) -> Decision:
    """Where the highest of some raw scores wins, one of them alone says nothing."""
    is_relative = not (decision.multi_label or decision.thresholds or decision.follows_model)
    is_raw = decision.scale in (Scale.RAW, Scale.PROBABILITY)
    return (
        decision.model_copy(update={"scale": Scale.SOFTMAX}) if is_relative and is_raw else decision
    )


def _own_bar(evidence: Evidence, flagged: Evidence) -> float:
    """Even odds if that is how the model decides, and else what parts its two kinds of answer."""
    known = ~np.isnan(evidence)
    if np.array_equal((evidence >= 0)[known], flagged[known]):
        return 0.0
    share = min(max(flagged[known].mean(), 1e-9), 1 - 1e-9)
    ranked = np.sort(evidence[known])[::-1]
    count = round(share * len(ranked))
    above, below = ranked[max(count - 1, 0)] + 2 * (count == 0), ranked[min(count, len(ranked) - 1)]
    return float(above + below) / 2


def _spread(benign: Evidence, positive: Evidence) -> float:
    """A third of the evidence's deviation, were the two kinds of row equally many."""
    gap = np.nanmean(positive) - np.nanmean(benign)
    variance = (np.nanvar(benign) + np.nanvar(positive)) / 2 + gap**2 / 4
    return float(np.sqrt(variance) / 3) or 1.0


def _within_budget(rows: Sequence[Row]) -> Sequence[Row]:
    words = np.cumsum([sum(map(count_words, row.texts)) for row in rows])
    return rows[: max(int(np.searchsorted(words, _MOST_CALIBRATED_WORDS)), 4 * _LEAST_BENIGN_ROWS)]
