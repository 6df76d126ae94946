"""Model folders: plain transformers files, plus what inure adds at run time."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from transformers.utils import cached_file

from inure.chinese import graph as graphs
from inure.chinese.graph import Graph, load_graph
from inure.folders import read_json, write_json
from inure.models.characters import CharacterModel
from inure.models.classifier import Classifier
from inure.models.cvgi import CvgiClassifier
from inure.models.hub import quiet_transformers
from inure.models.suspects import SuspectFinder, SuspectSettings
from inure.restoring import english
from inure.restoring.chinese import ChineseRestorer
from inure.restoring.restorer import Restorer

MANIFEST = "inure.json"
_FORMAT = 1
_CHINESE_RESTORER, _SUSPECT_FINDER = "restorer", "cvgi"


def save_classifier(classifier: Classifier, folder: Path, training: Mapping[str, Any]) -> None:
    restorer = classifier.restorer
    classifier.tokenizer.model_max_length = classifier.window
    manifest: dict[str, Any] = {"restorer": None, "trained_on": list(classifier.trained_on)}
    with _staged(folder) as staging:
        with quiet_transformers():
            classifier.model.save_pretrained(staging)
            classifier.tokenizer.save_pretrained(staging)
        if restorer:
            manifest["restorer"] = "english+chinese" if restorer.chinese else "english"
            restorer.english.save(staging)
        if restorer and restorer.chinese:
            chinese = restorer.chinese()
            assert isinstance(chinese.model, CharacterModel)
            _save_reader(chinese.model, chinese.graph, staging / _CHINESE_RESTORER)
        if isinstance(classifier, CvgiClassifier):
            finder = classifier.finder
            manifest["cvgi"] = {
                key: getattr(finder.settings, key) for key in SuspectSettings.model_fields
            }
            _save_reader(finder.model, finder.graph, staging / _SUSPECT_FINDER)
        write_json(staging / MANIFEST, {"format": _FORMAT, **manifest, "training": training})


def save_pretrained(
    model: CharacterModel, graph: Graph, folder: Path, training: Mapping[str, Any]
) -> None:
    with _staged(folder) as staging:
        _save_reader(model, graph, staging)
        manifest = {"restorer": None, "trained_on": ["graph"], "training": training}
        write_json(staging / MANIFEST, {"format": _FORMAT, **manifest})


def is_saved(folder: Path) -> bool:
    return (folder / "config.json").exists()


def with_saved_defence(classifier: Classifier) -> Classifier:
    """The classifier with whatever its folder or hub repository holds besides weights."""
    name, device = classifier.name, classifier.model.device
    manifest = _manifest(name)
    classifier.restorer = saved_restorer(name, device)
    classifier.trained_on = manifest.get("trained_on", [])
    if "cvgi" not in manifest:
        return classifier
    reader = _load_reader(name, _SUSPECT_FINDER, device)
    return CvgiClassifier.around(
        classifier, SuspectFinder(*reader, SuspectSettings(**manifest["cvgi"]))
    )


def saved_restorer(name: str, device: torch.device) -> Restorer | None:
    languages = _manifest(name).get("restorer")
    if not languages:
        return None
    words = _optional_file(name, english.FILE) or Path(name, english.FILE)
    in_english = english.EnglishRestorer.load(words.parent)
    if "chinese" not in languages:
        return Restorer(in_english)
    in_chinese = ChineseRestorer(*_load_reader(name, _CHINESE_RESTORER, device))
    return Restorer(in_english, lambda: in_chinese)


def saved_suspect_reader(name: str, device: torch.device) -> tuple[Graph, CharacterModel] | None:
    return _load_reader(name, _SUSPECT_FINDER, device) if "cvgi" in _manifest(name) else None


def graph_for(model: str, path: str | None) -> Graph:
    """The named graph; else the one that `model` was pre-trained with; else the shipped one."""
    return load_graph(path or _optional_file(model, graphs.FILE))


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    staging = folder / ".saving"
    shutil.rmtree(staging, ignore_errors=True)
    yield staging
    # Nothing loads without config.json, so a half-written folder never looks finished.
    for path in sorted(staging.iterdir(), key=lambda path: path.name == "config.json"):
        shutil.rmtree(folder / path.name, ignore_errors=True)
        path.replace(folder / path.name)
    staging.rmdir()


def _save_reader(model: CharacterModel, graph: Graph, folder: Path) -> None:
    model.save(folder)
    graph.save(folder / graphs.FILE)


def _load_reader(name: str, part: str, device: torch.device) -> tuple[Graph, CharacterModel]:
    root = name if Path(name).is_dir() else snapshot_download(name, allow_patterns=f"{part}/*")
    folder = Path(root, part)
    return load_graph(folder / graphs.FILE), CharacterModel.load(str(folder), device)


def _manifest(name: str) -> dict[str, Any]:
    path = _optional_file(name, MANIFEST)
    return read_json(path, _FORMAT) if path else {}


def _optional_file(name: str, file: str) -> Path | None:
    try:
        found = cached_file(name, file) if name else None
    except (OSError, ValueError):
        return None
    return Path(found) if found else None
