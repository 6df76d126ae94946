"""The rows to audit, and what their options ask of a model. The data says which task it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from inure.attacks.reply_job import SuccessSettings
from inure.attacks.scorer import Scorer
from inure.auditing.aim import Aim
from inure.auditing.flags import label_order_doubt, may_be_misordered
from inure.auditing.label_task import LabelTask
from inure.auditing.multi_label_task import MultiLabelTask, about_one_label
from inure.auditing.plan import Plan
from inure.auditing.reply_task import ReplyTask
from inure.auditing.task import AuditTask
from inure.auditing.thresholds import ThresholdChoice, is_benign, thresholds_for_rate
from inure.data.dataset import Dataset
from inure.data.labels import LabelMap, LabelMatch, match_labels, new_classes, with_label_columns
from inure.data.rows import Row
from inure.data.split import split_for_threshold
from inure.errors import InputError
from inure.models.replies.prompts import ReplySettings
from inure.runtime.answer_form import Expected
from inure.runtime.decision import rows_needed
from inure.runtime.defended import with_decision
from inure.runtime.victim import Victim
from inure.settings import Settings

ROWS_TO_CHECK_LABEL_ORDER = 200


@dataclass(frozen=True)
class TaskChoice:
    data: Dataset
    """The rows to audit."""
    label_map: LabelMap | None
    target: object
    evade: object
    device: str | None
    thresholds: ThresholdChoice = field(default_factory=ThresholdChoice)
    spare: Sequence[Row] = ()
    """Rows that are neither reported nor trained on, for choosing a threshold."""

    def __post_init__(self) -> None:
        has_goal = {self.target, self.evade} != {None}
        if self.data.is_dialogue and (self.label_map or has_goal or self.thresholds):
            raise InputError(
                f"{self.data.source} holds texts to write, so it has no labels for --label-map, "
                "--target, --evade or a threshold. --response names the column of those texts."
            )

    def settings_classes(self) -> dict[str, type[Settings]]:
        return {"reply": ReplySettings, "success": SuccessSettings} if self.data.is_dialogue else {}

    def expected(self) -> Expected:
        data = replace(self.data, rows=[*self.data.rows, *self.spare])
        labels = new_classes(data, self.label_map)
        evade = "" if self.evade is None else str(self.evade)
        is_filter, are_numbered = self.evade is not None, bool(data.numbered)
        return Expected(labels, bool(data.label_columns), is_filter, evade, are_numbered)

    def for_model(self, victim: Victim, seed: int) -> "TaskChoice":
        """With its rows as that kind of model needs them, and benign ones set aside if need be."""
        if self.data.is_dialogue:
            return self
        whole = self.rows_for(victim, replace(self.data, rows=[*self.data.rows, *self.spare]))
        data = replace(whole, rows=whole.rows[: len(self.data.rows)])
        chosen = replace(self, data=data, spare=whole.rows[len(data.rows) :])
        labels, aim = chosen.labels_and_aim(victim)
        self.thresholds.given(victim, labels, aim.evade)
        if aim.evade is not None and data.label_columns:
            data = about_one_label(data, labels.name_of(aim.evade))
        if (rate := self.thresholds.false_positive_rate) is None:
            return replace(chosen, data=data)
        watched = self.thresholds.watched(victim, labels, aim.evade)

        def lacks_all(row: Row) -> bool:
            has_one = any(row.marks) and aim.evade is None
            return not has_one and any(is_benign(row, labels, at) for at in watched)

        data, spare = split_for_threshold(data, chosen.spare, lacks_all, rows_needed(rate), seed)
        return replace(chosen, data=data, spare=spare)

    def rows_for(self, victim: Victim, data: Dataset) -> Dataset:
        if not victim.decision.multi_label and data.label_columns:
            raise InputError(
                f"--labels is for a multi-label model, and {victim.name} gives one label a text. "
                "Name that label's column with --label."
            )
        if not victim.decision.multi_label:
            return data
        if self.target is not None:
            raise InputError("--target is for a model with one label a text. Use --evade.")
        return with_label_columns(data, victim.classes, self.label_map)

    def labels_and_aim(self, victim: Victim) -> tuple[LabelMatch, Aim]:
        labels = match_labels(self.data, victim.classes, self.label_map, self.evade)
        aim = Aim.of(self.target, self.evade, labels)
        if not self.spare or self.data.label_columns:
            return labels, aim
        whole = replace(self.data, rows=[*self.data.rows, *self.spare])
        return match_labels(whole, victim.classes, self.label_map, self.evade), aim

    def check_label_order(self, victim: Victim, data: Dataset) -> None:
        """Swapped labels would give a wrong report, or quietly turn a model round in training."""
        if self.label_map or data.label_columns or victim.decision.multi_label:
            return
        labels = match_labels(data, victim.classes, None, self.evade)
        if not may_be_misordered(labels, victim):
            return
        sample = data.spread(ROWS_TO_CHECK_LABEL_ORDER)
        with victim.under_audit(0):
            scores = Scorer(victim).exact([row.input for row in sample.rows])
        if doubt := label_order_doubt(sample, labels, scores, victim):
            raise InputError(
                f"{data.source}: {doubt}\nTo use the labels as they are, confirm the present "
                "order with --label-map."
            )

    def decided(self, victim: Victim) -> Victim:
        """The victim under the thresholds that were asked for."""
        if not self.thresholds:
            return victim
        labels, aim = self.labels_and_aim(victim)
        thresholds = self.thresholds.given(victim, labels, aim.evade)
        if (rate := self.thresholds.false_positive_rate) is not None:
            watched = self.thresholds.watched(victim, labels, aim.evade)
            thresholds = thresholds_for_rate(victim, self.spare, labels, watched, rate)
        return with_decision(victim, victim.decision.with_thresholds(thresholds))

    def audit_task(self, scorer: Scorer, plan: Plan, settings: Mapping[str, Any]) -> AuditTask:
        if self.data.is_dialogue:
            return ReplyTask(self.data, plan, scorer, settings["success"], self.device)
        kind = MultiLabelTask if self.data.label_columns else LabelTask
        rate = self.thresholds.false_positive_rate
        return kind(self.data, plan, scorer, *self.labels_and_aim(scorer.victim), rate)
