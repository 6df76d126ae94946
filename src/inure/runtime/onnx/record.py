"""What an exported folder holds."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from inure.errors import InputError
from inure.folders import read_json, write_json
from inure.runtime.characters import SpecialTokens
from inure.runtime.decision import Decision
from inure.settings import Settings

EXPORT, NETWORK, TOKENIZER, READER = "export.json", "model.onnx", "tokenizer.json", "restorer"
_FORMAT = 1


class ReaderRecord(Settings):
    """The Chinese restorer's language model."""

    special: SpecialTokens
    window: int


class ExportRecord(Settings):
    format: int = _FORMAT
    source: str
    fingerprint: str
    is_quantized: bool = False
    classes: list[str]
    decision: Decision
    window: int
    truncates: Literal["left", "right"]
    pads_left: bool
    padding: int
    unknown_token: str
    splits_special_tokens: bool
    prompts: list[list[int]]
    """MVP's, as tokens. Empty for a model with a classifier's head."""
    mask: int | None
    trained_on: list[str]
    has_restorer: bool
    reader: ReaderRecord | None

    @staticmethod
    def read(folder: Path) -> "ExportRecord":
        try:
            return ExportRecord.model_validate(read_json(folder / EXPORT, _FORMAT))
        except ValidationError as error:
            fault = error.errors()[0]
            where = " / ".join(map(str, fault["loc"]))
            raise InputError(f"{folder / EXPORT} is damaged: {where}: {fault['msg']}.") from None

    def write(self, folder: Path) -> None:
        write_json(folder / EXPORT, self.model_dump(mode="json"))
