"""The two tasks, labels and replies, as `audit` and `harden` need them. The data says which."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from inure.attacks.reply_job import SuccessSettings
from inure.attacks.scorer import Scorer
from inure.auditing.aim import Aim
from inure.auditing.label_task import LabelTask
from inure.auditing.plan import Plan
from inure.auditing.reply_task import ReplyTask
from inure.auditing.task import AuditTask
from inure.data.dataset import Dataset
from inure.data.labels import LabelMap, match_labels
from inure.errors import InputError
from inure.models.hub import pick_device
from inure.models.replies.prompts import ReplySettings
from inure.settings import Settings


@dataclass(frozen=True)
class TaskChoice:
    data: Dataset
    """The rows to audit."""
    label_map: LabelMap | None
    target: object
    evade: object
    device: str | None

    def __post_init__(self) -> None:
        if self.data.is_dialogue and (self.label_map or {self.target, self.evade} != {None}):
            raise InputError(
                f"{self.data.source} holds texts to write, so it has no labels for --label-map, "
                "--target or --evade. --response names the column of those texts."
            )

    def settings_classes(self) -> dict[str, type[Settings]]:
        return {"reply": ReplySettings, "success": SuccessSettings} if self.data.is_dialogue else {}

    def judge(self, scorer: Scorer, plan: Plan, settings: Mapping[str, Any]) -> AuditTask:
        if self.data.is_dialogue:
            return ReplyTask(self.data, plan, scorer, settings["success"], pick_device(self.device))
        labels = match_labels(self.data, scorer.victim.classes, self.label_map)
        return LabelTask(self.data, plan, scorer, labels, Aim.of(self.target, self.evade, labels))
