"""Each training row is classified as a mix of its batch's similar rows (Tong et al. 2022).

Predictions use each row alone.
"""

from collections.abc import Sequence
from typing import Any

import torch
from pydantic import Field

from inure.errors import InputError
from inure.models.classifier.model import Classifier
from inure.models.classifier.mvp import MvpClassifier
from inure.models.network import Inputs
from inure.settings import Settings
from inure.text.spans import Texts
from inure.training.base import Method, Preparation

_TEMPERATURES = [2 ** (power / 2) for power in range(-30, 21)]
_BATCHES_TO_CHOOSE_ON = 4


class MatchSettings(Settings):
    temperature: float | None = Field(None, gt=0)


def matching(states: torch.Tensor, temperature: float) -> torch.Tensor:
    return (states @ states.T / temperature).softmax(dim=1)


class MatchTuning(Method):
    settings_class = MatchSettings
    settings: MatchSettings
    roles = ("loss",)
    trains_replies = False

    def __init__(self, settings: MatchSettings, victim: Classifier, texts: Sequence[Texts]) -> None:
        super().__init__(settings, victim, texts)
        # A decoder's head, `score`, reads every token, and MVP has no head.
        if isinstance(victim, MvpClassifier) or hasattr(victim.model, "score"):
            raise InputError(
                "match-tuning mixes the one vector that an encoder's classifier head reads, and "
                f"{victim.name} has no such head here."
            )
        *_, self._head = (one for one in self.model.modules() if isinstance(one, torch.nn.Linear))
        self._temperature = settings.temperature or 1.0

    def prepare(self, run: Preparation) -> None:
        """The states' size differs by model, and a fixed temperature mixes all rows or none."""
        if self.settings.temperature:
            return
        states: list[torch.Tensor] = []
        hook = self._head.register_forward_pre_hook(lambda _, inputs: states.append(inputs[0]))
        with hook, torch.no_grad():
            for batch in run.batches[:: max(len(run.batches) // _BATCHES_TO_CHOOSE_ON, 1)]:
                inputs = self.victim.tensors(self.encode(batch["texts"]))
                self.victim.loss(inputs, torch.tensor(batch["labels"], device=self.model.device))

        def distance_from_half(temperature: float) -> float:
            shares = torch.cat([matching(own, temperature).diagonal() for own in states])
            return abs(shares.mean().item() - 0.5)

        self._temperature = min(_TEMPERATURES, key=distance_from_half)

    def record(self) -> dict[str, Any]:
        return {"temperature": self._temperature}

    def task_loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        with self._head.register_forward_pre_hook(self._mixed):
            return self.victim.loss(inputs, labels)

    def log(self) -> dict[str, Any]:
        entry = super().log()
        if entry.get("own_share", 0) > 0.99:
            entry["warning"] = "Rows hardly mix, as in plain. Raise `temperature`."
        return entry

    def _mixed(self, head: Any, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        matrix = matching(inputs[0], self._temperature)
        self.measures.add(own_share=matrix.diagonal().mean().item())
        return matrix @ inputs[0]


METHOD = MatchTuning
