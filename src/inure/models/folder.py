"""The hardened model folder: plain transformers files, plus what inure adds at run time."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from inure.folders import read_json, write_json
from inure.models.classifier import Classifier
from inure.models.hub import quiet_transformers
from inure.restoring import english

MANIFEST = "inure.json"
_FORMAT = 1


def save_classifier(classifier: Classifier, folder: Path, training: Mapping[str, Any]) -> None:
    staging = folder / ".saving"
    shutil.rmtree(staging, ignore_errors=True)
    classifier.tokenizer.model_max_length = classifier.window
    with quiet_transformers():
        classifier.model.save_pretrained(staging)
        classifier.tokenizer.save_pretrained(staging)
    if classifier.restorer:
        classifier.restorer.save(staging)
    manifest = {
        "format": _FORMAT,
        "restorer": "english" if classifier.restorer else None,
        "trained_on": list(classifier.trained_on),
        "training": training,
    }
    write_json(staging / MANIFEST, manifest)
    # Nothing loads without config.json, so a half-written folder never looks finished.
    for path in sorted(staging.iterdir(), key=lambda path: path.name == "config.json"):
        path.replace(folder / path.name)
    staging.rmdir()


def is_saved(folder: Path) -> bool:
    return (folder / "config.json").exists()


def saved_defence(name: str) -> tuple[english.EnglishRestorer | None, list[str]]:
    """The restorer of a folder or hub model, and the edits that it trained on."""
    path = _optional_file(name, MANIFEST)
    if path is None:
        return None, []
    manifest = read_json(path, _FORMAT)
    if not manifest["restorer"]:
        return None, manifest["trained_on"]
    words = _optional_file(name, english.FILE) or path.with_name(english.FILE)
    return english.EnglishRestorer.load(words.parent), manifest["trained_on"]


def _optional_file(name: str, file: str) -> Path | None:
    try:
        found = cached_file(name, file)
    except OSError:
        return None
    return Path(found) if found else None
