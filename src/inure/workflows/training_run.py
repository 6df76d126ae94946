"""A model in training, for `harden` and `study`: all checks first, then the work."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.task import AuditTask
from inure.data.dataset import Dataset
from inure.data.labels import match_labels, new_classes
from inure.errors import InputError
from inure.models import loading
from inure.models.loading import as_victim
from inure.models.network import Network
from inure.settings import Settings, configure
from inure.training.anchoring import ANCHOR, Anchor
from inure.training.base import Method, with_defaults
from inure.training.combination import MethodChoice
from inure.training.job import TrainingJob
from inure.training.settings import FineTuningSettings
from inure.workflows.task import TaskChoice
from inure.workflows.victims import source_of

_LEARNING_RATE_OF_T5 = 5e-4
"""Its weights are many times as large as BERT's."""


@dataclass
class TrainingRun:
    model: Any
    tokenizer: Any
    method: MethodChoice
    training: Dataset
    task: TaskChoice
    attacks: AttackChoice | None

    def set_up(
        self,
        settings: Mapping[str, object] | None,
        graph: str | None,
        seed: int,
        budget: int | None,
    ) -> None:
        """Load everything, and raise `InputError` for whatever would fail later."""
        self.method.check_fits(self.training)
        owners = self.method.settings_classes() | {"trainer": FineTuningSettings}
        owners |= self.attacks.settings_classes() if self.attacks is not None else {}
        owners |= self.task.settings_classes()
        self._settings = configure(owners, settings, graph=graph)
        self._start, self._is_untrained, class_of = self._load(seed)
        victim = as_victim(self._start)
        self.task = self.task.for_model(victim, seed)
        audited = {}
        if self.attacks is not None:
            self._plan = self.attacks.plan(self._settings, victim, self.task.device, seed, budget)
            audited = self.audit_task(Scorer(victim)).setup() | self._plan.setup()
        self._texts = [row.texts for row in self.training.rows]
        copy = loading.trainable_copy(self._start)
        self.hardener = self.method.build(self._settings, copy, self._texts)
        trainer, config = self._settings["trainer"], self._start.model.config
        if self.training.is_dialogue and "t5" in config.model_type:
            trainer = with_defaults(trainer, {"learning_rate": _LEARNING_RATE_OF_T5})
        if self._is_untrained and trainer.anchor:
            raise InputError(
                f"anchor holds a model to its own answers, and {self._start.name} has none yet. "
                "Fine-tune it first with --method plain, or leave out --set anchor."
            )
        if not self._is_untrained and self.hardener.suits_an_anchor:
            trainer = with_defaults(trainer, {"anchor": ANCHOR})
        trainer = trainer.resolved(len(self._texts), config.get_text_config().hidden_size)
        anchor = Anchor(self._start, trainer.anchor) if trainer.anchor else None
        self.job = TrainingJob(self.training.rows, class_of, trainer, seed, anchor)
        self.setup = {
            "command": "harden",
            "model": self._start.fingerprint(),
            "data": self.training.fingerprint(),
            "eval": self.task.data.fingerprint(),
            **audited,
            "labels": class_of,
            "method": self.method.name,
            "settings": self.hardener.record() | trainer.model_dump(),
            "threshold": self.task.thresholds.threshold,
        }

    def audit_task(self, scorer: Scorer) -> AuditTask:
        return self.task.audit_task(scorer, self._plan, self._settings)

    def train(self, folder: Path) -> tuple[Network, Network]:
        """The model before and after."""
        after = self.train_alone(folder)
        is_its_own_baseline = self._is_untrained and self.method.name == "plain"
        return after if is_its_own_baseline else self._before(folder), after

    def train_alone(self, folder: Path) -> Network:
        self.job.run(self.method.name, self.hardener, folder)
        del self.hardener  # Its second model and optimisers are large.
        # Read back from the disk, so that the figures are for what the user will load.
        return loading.load_network(folder, None, self.task.device)

    def _before(self, folder: Path) -> Network:
        if not self._is_untrained:
            return self._start
        plain = Method(Settings(), loading.trainable_copy(self._start), self._texts)
        self.job.run("plain", plain, folder / "baseline")
        return loading.load_network(folder / "baseline", None, self.task.device)

    def _load(self, seed: int) -> tuple[Network, bool, dict[str, int]]:
        """The model, whether "before" needs a plain fine-tune, and each label's class."""
        data, task = self.training, self.task
        source = source_of(self.model, self.tokenizer, task.device)
        model, multi_label = source.model, bool(data.label_columns)
        if data.is_dialogue:
            # Training on the file changes a reply model's style, which must not pass for a gain.
            # An anchor keeps the style.
            reply, anchor = self._settings["reply"], self._settings["trainer"].anchor
            writer = loading.load_reply_model(model, self.tokenizer, task.device, reply)
            return writer, not anchor, {"": 0}
        if is_bare := loading.is_bare_encoder(model):
            start = loading.new_classifier(
                model, new_classes(data, task.label_map), task.device, seed, multi_label
            )
        else:
            start = loading.load_classifier(model, self.tokenizer, task.device, multi_label)
        data = self.training = task.rows_for(start, data)
        labels = match_labels(data, start.classes, task.label_map, task.evade)
        if not is_bare:
            task.check_label_order(as_victim(start), data)
        return start, is_bare, labels.class_of
