"""The settings of the training loop."""

import math
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from inure import processes
from inure.settings import Settings, optional

_ENOUGH_STEPS, _MOST_DEFAULT_EPOCHS = 250, 8
_PACKAGE_FOR = {"lora_rank": "peft", "deepspeed": "deepspeed"}


class TrainerSettings(Settings):
    epochs: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0)
    batch_size: int = Field(32, ge=1)
    accumulation: int = Field(1, ge=1)
    weight_decay: float = Field(0.01, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    bf16: bool = False
    checkpoint_steps: int = Field(200, ge=1)
    lora_rank: int | None = optional(ge=1)
    deepspeed: str | None = optional()
    report_to: str | None = optional()

    @field_validator("lora_rank", "deepspeed")
    @classmethod
    def _is_installed(cls, value: Any, info: ValidationInfo) -> Any:
        if value and not find_spec(package := _PACKAGE_FOR[str(info.field_name)]):
            raise ValueError(f"it needs `pip install {package}`")
        if (
            info.field_name == "deepspeed"
            and value not in (None, "zero2")
            and not Path(value).is_file()
        ):
            raise ValueError("it must be zero2 or a configuration file")
        return value

    @field_validator("report_to")
    @classmethod
    def _are_available(cls, names: str | None) -> str | None:
        from transformers.integrations import get_available_reporting_integrations

        if not set((names or "").split(",")) <= {
            "",
            *(known := get_available_reporting_integrations()),
        }:
            raise ValueError(f"the installed loggers are: {', '.join(known) or 'none'}")
        return names

    @property
    def loggers(self) -> list[str]:
        return self.report_to.split(",") if self.report_to else []

    @property
    def deepspeed_config(self) -> str | None:
        shipped = resources.files("inure.training") / "zero2.json"
        return str(shipped) if self.deepspeed == "zero2" else self.deepspeed

    @property
    def batches_a_step(self) -> int:
        return self.accumulation * processes.count()

    def resolved(self, rows: int, width: int) -> "TrainerSettings":
        """Fill in the defaults that depend on the data and the model."""
        steps = math.ceil(rows / (self.batch_size * self.batches_a_step))
        epochs = min(math.ceil(_ENOUGH_STEPS / steps), _MOST_DEFAULT_EPOCHS)
        # 1e-4 for MiniLM, 3.5e-5 for a base model and 2.3e-5 for a large one. Adapters need more.
        rate = float(f"{min(1e-4 * (384 / width) ** 1.5, 1e-3) * (5 if self.lora_rank else 1):.2g}")
        filled = {"epochs": self.epochs or epochs, "learning_rate": self.learning_rate or rate}
        return self.model_copy(update=filled)


class FineTuningSettings(TrainerSettings):
    anchor: float = Field(0, ge=0, le=1, exclude_if=lambda share: not share)


class RewritingSettings(Settings):
    level: Literal["all", "character", "word"] = "all"
    max_tokens: int = Field(64, ge=4)
    windows: bool = True
