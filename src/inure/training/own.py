"""A user's function from a batch to its loss, as a method."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from inure.errors import InputError, without_exit
from inure.models.classifier.mvp import MvpClassifier
from inure.models.network import Inputs, Network
from inure.registry import Component, code_of, name_of, own_function
from inure.text.spans import Texts
from inure.training import METHODS
from inure.training.base import Method


class OwnMethod(Method):
    roles = ("loss",)
    trains_replies = False
    name: str
    own_loss: Callable[[Any, Inputs, torch.Tensor], torch.Tensor]

    def __init__(self, settings: Any, victim: Network, texts: Sequence[Texts]) -> None:
        if isinstance(victim, MvpClassifier):
            raise InputError(f"{self.name} needs a classifier's logits, which mvp has not.")
        super().__init__(settings, victim, texts)

    def record(self) -> dict[str, Any]:
        return {"code": code_of(self.own_loss)}

    def task_loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        with without_exit():
            loss = self.own_loss(self.model, dict(inputs), labels)
        if not isinstance(loss, torch.Tensor) or loss.ndim or not loss.requires_grad:
            raise InputError(
                f"The method {self.name} must return the batch's mean loss: a tensor of one "
                "number, with its gradient."
            )
        return loss


def method_class(method: Component) -> type[Method]:
    name = name_of(method)
    if function := own_function(method):
        return type(name, (OwnMethod,), {"name": name, "own_loss": staticmethod(function)})
    return METHODS.load(name)
