"""Pre-training on the tokens that the model finds hard, then fine-tuning (Zhong et al. 2023).

Start from a folder of `inure pretrain --method se`. Any other model is first pre-trained here.
"""

from inure.training.objectives.se import SelfEvolution, SelfEvolutionSettings
from inure.training.pretrained_first import CorpusSettings, PretrainedFirst


class SeSettings(SelfEvolutionSettings, CorpusSettings):
    pass


class Se(PretrainedFirst):
    settings_class = SeSettings
    objective = "se", SelfEvolution


METHOD = Se
