"""Opening an exported folder. ONNX Runtime is imported only then."""

import os
from pathlib import Path
from typing import Any

from inure.errors import InputError
from inure.languages.chinese import graph as graphs
from inure.languages.chinese.restorer import ChineseRestorer
from inure.reading.restorer import Restorer
from inure.runtime.defended import Defended
from inure.runtime.kinds import is_name
from inure.runtime.onnx.record import EXPORT, NETWORK, READER, ExportRecord
from inure.runtime.stages import Restoring
from inure.runtime.victim import Victim


def is_exported(model: Any) -> bool:
    if not is_name(model):
        return False
    folder = Path(model).expanduser()
    # Unlike Path's, these take a name that is too long for a file.
    has = {name: os.path.isfile(folder / name) for name in (EXPORT, NETWORK, "config.json")}  # noqa: PTH113
    return has[EXPORT] or (has[NETWORK] and not has["config.json"])


def load_exported(name: str | os.PathLike[str], device: str | None = None) -> Victim:
    """With its whole defence."""
    from inure.runtime.onnx.classifier import OnnxClassifier

    if device not in (None, "auto", "cpu"):
        raise InputError(f"An exported model runs on the CPU. Leave out --device {device}.")
    folder = Path(name).expanduser()
    classifier = OnnxClassifier(os.fspath(name), folder, ExportRecord.read(folder))
    restorer = exported_restorer(folder)
    return Defended(classifier, [Restoring(restorer)]) if restorer else classifier


def exported_restorer(folder: Path) -> Restorer | None:
    record = ExportRecord.read(folder)
    if not record.reader:
        return Restorer.load(folder) if record.has_restorer else None
    from inure.runtime.onnx.characters import OnnxReader

    reader = OnnxReader(folder / READER, record.reader, record.is_quantized)
    chinese = ChineseRestorer(graphs.load_graph(folder / READER / graphs.FILE), reader)
    return Restorer.load(folder, lambda: chinese)
