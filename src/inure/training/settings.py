"""The settings of the training loop."""

import math

from pydantic import Field

from inure.settings import Settings

_ENOUGH_STEPS, _MOST_DEFAULT_EPOCHS = 250, 8


class TrainerSettings(Settings):
    epochs: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0)
    batch_size: int = Field(32, ge=1)
    accumulation: int = Field(1, ge=1)
    weight_decay: float = Field(0.01, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    bf16: bool = False
    checkpoint_steps: int = Field(200, ge=1)

    def resolved(self, rows: int, width: int) -> "TrainerSettings":
        """Fill in the defaults that depend on the data and the model."""
        steps = math.ceil(rows / (self.batch_size * self.accumulation))
        epochs = min(math.ceil(_ENOUGH_STEPS / steps), _MOST_DEFAULT_EPOCHS)
        # 1e-4 for MiniLM, 3.5e-5 for a base model and 2.3e-5 for a large one.
        rate = float(f"{min(1e-4 * (384 / width) ** 1.5, 1e-3):.2g}")
        filled = {"epochs": self.epochs or epochs, "learning_rate": self.learning_rate or rate}
        return self.model_copy(update=filled)
