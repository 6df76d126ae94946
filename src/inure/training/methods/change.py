"""CVGI on a model pre-trained to find disguises and the paths behind them (CHANGE).

Start from a folder of `inure pretrain`. Any other model is first pre-trained on the training texts.
It has the additions of `cvgi`, which `paper` turns off.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace

import torch
from transformers import AutoModelForMaskedLM

from inure.models.classifier.model import Classifier
from inure.models.cvgi.postfix import has_tags
from inure.models.helpers.characters import CharacterModel, is_masked_lm
from inure.models.helpers.masked import copy_encoder
from inure.models.hub import pretrained
from inure.progress import note
from inure.text.spans import Texts
from inure.training.base import Preparation
from inure.training.methods.cvgi import Cvgi, CvgiSettings
from inure.training.objectives.change import (
    ChangeObjective,
    ChangeObjectiveSettings,
    check_has_a_task,
)
from inure.training.pretraining import PRETRAINED, PretrainingJob


class ChangeSettings(CvgiSettings, ChangeObjectiveSettings):
    pass


class Change(Cvgi):
    settings_class = ChangeSettings
    settings: ChangeSettings
    roles = ("reading", "pre-training")

    def __init__(
        self, settings: ChangeSettings, victim: Classifier, texts: Sequence[Texts]
    ) -> None:
        self._is_pretrained = has_tags(victim.model) and is_masked_lm(victim.model.config)
        check_has_a_task(settings)
        super().__init__(settings, victim, texts)
        self._texts = [text for row in texts for text in row]
        self.record_edits(["graph"])

    def prepare(self, run: Preparation) -> None:
        folder, trainer, seed, _ = run
        if self._is_pretrained:
            return
        victim, finder = self.victim, self.victim.finder
        note(
            f"{victim.name} is not from `inure pretrain`, so it is first pre-trained on the "
            "training texts. A larger corpus does more."
        )
        objective = ChangeObjective(self.settings, self._as_language_model(seed), finder.graph)
        job = PretrainingJob("change", objective, lambda: self._texts, trainer, seed)
        job.run(folder / PRETRAINED)
        del job, objective
        trained = pretrained("AutoModelForMaskedLM", str(folder / PRETRAINED)).to(self.model.device)
        copy_encoder(trained, self.model)
        # A fine-tuned classifier's encoder makes a poor language model after so short a training.
        if finder.model.name == victim.name:
            victim.finder = replace(
                finder, model=CharacterModel(trained, victim.tokenizer, victim.name)
            )

    def _as_language_model(self, seed: int) -> CharacterModel:
        """The classifier's encoder, under as much of the suspect finder's head as fits."""
        victim = self.victim
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            model = AutoModelForMaskedLM.from_config(copy.deepcopy(self.model.config))
        donor = dict(victim.finder.model.model.named_parameters())
        shares_tokens = victim.finder.model.tokenizer.get_vocab() == victim.tokenizer.get_vocab()
        with torch.no_grad():
            for name, weights in model.cls.named_parameters("cls"):
                given = donor.get(name) if shares_tokens else None
                if given is not None and "transform" in name and given.shape == weights.shape:
                    weights.copy_(given)
                elif given is not None and name == "cls.predictions.bias":
                    weights[: len(given)] = given
        copy_encoder(self.model, model)
        return CharacterModel(model.to(self.model.device), victim.tokenizer, victim.name)


METHOD = Change
