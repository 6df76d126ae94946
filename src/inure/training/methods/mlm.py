"""More masked-LM pre-training, then fine-tuning: CreAT's control.

Start from a folder of `inure pretrain --method mlm`. Any other model is first pre-trained here.
"""

from inure.training.objectives.mlm import MaskedLm, MaskedLmSettings
from inure.training.pretrained_first import CorpusSettings, PretrainedFirst


class MlmSettings(MaskedLmSettings, CorpusSettings):
    pass


class Mlm(PretrainedFirst):
    settings_class = MlmSettings
    objective = "mlm", MaskedLm


METHOD = Mlm
