"""Methods by name, alone or joined by `+`."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import torch

from inure.data.dataset import Dataset
from inure.errors import InputError
from inure.languages.known import languages_of
from inure.models.network import Inputs, Network
from inure.registry import Component, name_of
from inure.settings import Settings
from inure.text.spans import Texts
from inure.training import METHODS
from inure.training.base import Batch, Copy, Method, Preparation
from inure.training.own import method_class
from inure.training.smoothing import smooth_only_once

_ONLY_ONE_MAY = {
    "reading": "change how the model reads a text",
    "pre-training": "pre-train the model",
    "loss": "work out the loss of a batch",
    "mask": "choose which weights move",
}


class MethodChoice:
    def __init__(self, method: Component) -> None:
        given = [one.strip() for one in method.split("+")] if isinstance(method, str) else [method]
        self.name = "+".join(map(name_of, given))
        self.classes = {name_of(part): method_class(part) for part in given}
        if len(self.classes) < len(given):
            raise InputError(f"--method {self.name} names a method twice.")
        for (one, first), (other, second) in combinations(self.classes.items(), 2):
            for role in _ONLY_ONE_MAY.keys() & set(first.roles) & set(second.roles):
                raise InputError(
                    f"{one} and {other} cannot be combined: both {_ONLY_ONE_MAY[role]}. Choose one."
                )

    def settings_classes(self) -> dict[str, type[Settings]]:
        return {name: method.settings_class for name, method in self.classes.items()}

    def check_fits(self, data: Dataset) -> None:
        languages = ("any", *languages_of(row.texts for row in data.rows))
        for name, method in self.classes.items():
            if data.is_dialogue and not method.trains_replies:
                others = (one for one in METHODS.names() if METHODS.load(one).trains_replies)
                raise InputError(
                    f"{name} trains classifiers only, and {data.source} holds texts to write. "
                    f"Choose from: {', '.join(others)}."
                )
            if method.language not in languages:
                raise InputError(
                    f"{name} is for Chinese text, and {data.source} has next to none. "
                    "The default method, respell, takes English too."
                )

    def build(self, settings: Mapping[str, Any], victim: Network, texts: Sequence[Texts]) -> Method:
        parts, trainer = {}, settings["trainer"]
        for name, method in self.classes.items():
            if trainer.deepspeed and {"mask", "level"} & set(method.roles):
                raise InputError(
                    f"{name} changes whole gradients, which DeepSpeed shards. Use DDP."
                )
            if trainer.lora_rank and "mask" in method.roles:
                raise InputError(
                    f"{name} and lora_rank both choose which weights move. Choose one."
                )
        # One that changes the reading makes a new victim, which the others must get.
        for name in sorted(self.classes, key=lambda one: "reading" not in self.classes[one].roles):
            parts[name] = self.classes[name](settings[name], victim, texts)
            victim = parts[name].victim
        return Combination(parts, victim) if len(parts) > 1 else parts[self.name]


class Combination(Method):
    """Each step comes from the part that has that role. Copies come from all that make any."""

    def __init__(self, parts: Mapping[str, Method], victim: Network) -> None:
        super().__init__(Settings(), victim, ())
        self.parts = parts
        smooth_only_once(parts.values())
        self.needs_full_precision = any(part.needs_full_precision for part in parts.values())
        self._copiers = [part for part in parts.values() if "copies" in part.roles]
        self.clean_weight = fmean([part.clean_weight for part in self._copiers] or [1])

    @property
    def suits_an_anchor(self) -> bool:
        return all(part.suits_an_anchor for part in self.parts.values())

    def record(self) -> dict[str, Any]:
        records = {name: part.record() for name, part in self.parts.items()}
        return {f"{name}.{key}": own[key] for name, own in records.items() for key in own}

    def prepare(self, run: Preparation) -> None:
        # The others look at the weights that pre-training leaves.
        for part in sorted(self.parts.values(), key=lambda one: "pre-training" not in one.roles):
            part.prepare(run)

    def clean(self, batch: Batch) -> Inputs:
        return self._part_for("reading").clean(batch)

    def copies(self, batch: Batch) -> list[Copy]:
        made = (copy for part in self._copiers for copy in part.copies(batch))
        return [copy._replace(weight=copy.weight / len(self._copiers)) for copy in made]

    def task_loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        return self._part_for("loss").task_loss(inputs, labels)

    def begin_step(self, step: int, steps: int) -> None:
        for part in self.parts.values():
            part.begin_step(step, steps)

    def after_batch(self, loss: torch.Tensor) -> None:
        for part in self.parts.values():
            part.after_batch(loss)

    def before_step(self, step: int) -> None:
        for part in self.parts.values():
            part.before_step(step)

    def after_step(self) -> None:
        for part in self.parts.values():
            part.after_step()

    def log(self) -> dict[str, Any]:
        return {key: value for part in self.parts.values() for key, value in part.log().items()}

    def state(self) -> dict[str, Any]:
        return {name: part.state() for name, part in self.parts.items()}

    def load_state(self, state: dict[str, Any]) -> None:
        for name, part in self.parts.items():
            part.load_state(state[name])

    def _part_for(self, role: str) -> Method:
        return max(self.parts.values(), key=lambda part: role in part.roles)
