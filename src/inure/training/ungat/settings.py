"""UnGAT's settings."""

from typing import Literal

from pydantic import Field

from inure.models.generators.near_words import NEAR_WORDS
from inure.settings import Settings
from inure.training.blend import BLEND
from inure.training.smoothing import SMOOTHING


class UngatSettings(Settings):
    generator: str | None = None
    diversity: float = Field(0.1, ge=0, le=1)
    diversity_loss: Literal["batch", "literal"] = "batch"
    freeze_generator: bool = False
    generator_learning_rate: float = Field(1e-3, gt=0)
    temperature: float = Field(1.0, gt=0)
    max_change: float = Field(0.2, gt=0, le=1)
    near_words: int = Field(NEAR_WORDS, ge=1)
    lookahead: float = Field(3.0, ge=0)
    blend: float = Field(BLEND, ge=0, le=1)
    smoothing: float = Field(SMOOTHING, ge=0, lt=1)
    paper: bool = False
