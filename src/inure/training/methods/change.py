"""CVGI on a model pre-trained to find disguises and the paths behind them (CHANGE).

Start from a folder of `inure pretrain`. Any other model is first pre-trained on the training texts.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from transformers import AutoModelForMaskedLM

from inure.models.characters import CharacterModel, is_masked_lm
from inure.models.classifier import Classifier
from inure.models.hub import pretrained
from inure.models.postfix import has_tags
from inure.progress import note
from inure.spans import Texts
from inure.training.methods.cvgi import Cvgi, CvgiSettings
from inure.training.objectives.change import (
    ChangeObjective,
    ChangeObjectiveSettings,
    check_has_a_task,
)
from inure.training.pretraining import PretrainingJob
from inure.training.settings import TrainerSettings

PRETRAINED = "pretrained"


class ChangeSettings(CvgiSettings, ChangeObjectiveSettings):
    pass


class Change(Cvgi):
    settings_class = ChangeSettings
    settings: ChangeSettings

    def __init__(
        self, settings: ChangeSettings, classifier: Classifier, texts: Sequence[Texts]
    ) -> None:
        self._is_pretrained = has_tags(classifier.model) and is_masked_lm(classifier.model.config)
        check_has_a_task(settings)
        super().__init__(settings, classifier, texts)
        self._texts = [text for row in texts for text in row]
        self.record_edits(["graph"])

    def prepare(self, folder: Path, trainer: TrainerSettings, seed: int) -> None:
        if self._is_pretrained:
            return
        classifier, finder = self.classifier, self.classifier.finder
        note(
            f"{classifier.name} is not from `inure pretrain`, so it is first pre-trained on the "
            "training texts. A larger corpus does more."
        )
        objective = ChangeObjective(self.settings, self._as_language_model(seed), finder.graph)
        job = PretrainingJob("change", objective, lambda: self._texts, trainer, seed)
        job.run(folder / PRETRAINED)
        del job, objective
        trained = pretrained("AutoModelForMaskedLM", str(folder / PRETRAINED)).to(self.model.device)
        self.model.base_model.load_state_dict(trained.base_model.state_dict(), strict=False)
        # A fine-tuned classifier's encoder makes a poor language model after so short a training.
        if finder.model.name == classifier.name:
            classifier.finder = replace(
                finder, model=CharacterModel(trained, classifier.tokenizer, classifier.name)
            )

    def _as_language_model(self, seed: int) -> CharacterModel:
        """The classifier's encoder, under as much of the suspect finder's head as fits."""
        classifier = self.classifier
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            model = AutoModelForMaskedLM.from_config(copy.deepcopy(self.model.config))
        donor = dict(classifier.finder.model.model.named_parameters())
        shares_tokens = (
            classifier.finder.model.tokenizer.get_vocab() == classifier.tokenizer.get_vocab()
        )
        with torch.no_grad():
            for name, weights in model.cls.named_parameters("cls"):
                given = donor.get(name) if shares_tokens else None
                if given is not None and "transform" in name and given.shape == weights.shape:
                    weights.copy_(given)
                elif given is not None and name == "cls.predictions.bias":
                    weights[: len(given)] = given
        model.base_model.load_state_dict(self.model.base_model.state_dict(), strict=False)
        return CharacterModel(model.to(self.model.device), classifier.tokenizer, classifier.name)


METHOD = Change
