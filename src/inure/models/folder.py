"""Model folders: plain transformers files, plus what inure adds at run time."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import torch

from inure.folders import staged, write_json
from inure.languages.chinese import graph as graphs
from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.restorer import ChineseRestorer
from inure.models.classifier.model import Classifier
from inure.models.classifier.mvp import MvpClassifier
from inure.models.cvgi.model import CvgiClassifier
from inure.models.cvgi.suspects import SuspectFinder, SuspectSettings
from inure.models.helpers.characters import CharacterModel
from inure.models.hub import save_parts
from inure.models.network import Network
from inure.models.noise import Noise, NoiseSettings
from inure.models.replies.model import ReplyModel
from inure.processes import first_only
from inure.reading.learnt import Learnt
from inure.reading.restorer import FILE as RESTORER_FILE
from inure.reading.restorer import Restorer
from inure.runtime.connection import fetched_folder
from inure.runtime.manifest import DEFENCE_KEY, optional_file, read_manifest, write_manifest
from inure.runtime.victim import Victim

_CHINESE_RESTORER, _SUSPECT_FINDER = "restorer", "cvgi"

Kind = TypeVar("Kind", bound=Network)


@first_only
def save_network(victim: Network, folder: Path, training: Mapping[str, Any]) -> None:
    restorer = victim.restorer
    victim.tokenizer.model_max_length = victim.window
    parts: dict[str, Any] = {"restorer": None, "trained_on": list(victim.trained_on)}
    with staged(folder) as staging:
        save_parts(staging, victim.model, victim.tokenizer)
        if restorer:
            parts["restorer"] = "english+chinese" if restorer.chinese else "english"
            restorer.save(staging)
        if restorer and restorer.chinese:
            chinese = restorer.chinese()
            assert isinstance(chinese.model, CharacterModel)
            save_reader(chinese.model, chinese.graph, staging / _CHINESE_RESTORER)
        if isinstance(victim, CvgiClassifier):
            finder = victim.finder
            parts |= finder.settings.stored()
            save_reader(finder.model, finder.graph, staging / _SUSPECT_FINDER)
            if finder.words:
                parts["cvgi_words"] = True
                Restorer(["zh"], Learnt(chinese_words=finder.words)).save(staging / _SUSPECT_FINDER)
        if isinstance(victim, MvpClassifier):
            parts["mvp"] = {"templates": victim.templates, "label_words": victim.label_words}
        if isinstance(victim, ReplyModel):
            parts["replies"] = victim.settings.model_dump()
        if victim.noise:
            parts["noise"] = victim.noise.settings.model_dump()
        write_manifest(staging, parts, training)
        if defences := [name for name in ("restorer", "cvgi", "mvp", "noise") if parts.get(name)]:
            config = json.loads((staging / "config.json").read_bytes())
            write_json(staging / "config.json", config | {DEFENCE_KEY: defences})


def save_thresholds(classifier: Victim, folder: Path) -> None:
    stored = read_manifest(str(folder))
    thresholds = {classifier.classes[at]: x for at, x in classifier.decision.thresholds.items()}
    parts = {key: value for key, value in stored.items() if key not in ("format", "training")}
    write_manifest(folder, parts | {"decision": {"thresholds": thresholds}}, stored["training"])


def with_saved_thresholds(classifier: Classifier) -> Classifier:
    stored = read_manifest(classifier.name).get("decision", {}).get("thresholds", {})
    thresholds = {classifier.classes.index(label): value for label, value in stored.items()}
    classifier.decision = classifier.decision.with_thresholds(thresholds)
    return classifier


def is_saved(folder: Path) -> bool:
    return (folder / "config.json").exists()


def with_saved_defence(victim: Kind) -> Kind:
    """The victim with the restorer and the noise that its folder or hub repository holds."""
    manifest = read_manifest(victim.name)
    victim.restorer = saved_restorer(victim.name, victim.model.device)
    victim.trained_on = manifest.get("trained_on", [])
    victim.noise = Noise(NoiseSettings(**manifest["noise"])) if "noise" in manifest else None
    return victim


def with_saved_postfix(classifier: Classifier) -> Classifier:
    manifest = read_manifest(classifier.name)
    if "cvgi" not in manifest:
        return classifier
    reader = _load_reader(classifier.name, _SUSPECT_FINDER, classifier.model.device)
    finder = SuspectFinder(*reader, SuspectSettings.from_stored(manifest))
    if manifest.get("cvgi_words"):
        learnt = Restorer.load(fetched_folder(classifier.name, _SUSPECT_FINDER)).learnt
        finder = replace(finder, words=learnt.chinese_words)
    return CvgiClassifier.around(classifier, finder)


def saved_restorer(name: str, device: torch.device) -> Restorer | None:
    languages = read_manifest(name).get("restorer")
    if not languages:
        return None
    words = optional_file(name, RESTORER_FILE) or Path(name, RESTORER_FILE)
    if "chinese" not in languages:
        return Restorer.load(words.parent)
    in_chinese = ChineseRestorer(*_load_reader(name, _CHINESE_RESTORER, device))
    return Restorer.load(words.parent, lambda: in_chinese)


def saved_suspect_reader(name: str, device: torch.device) -> tuple[Graph, CharacterModel] | None:
    return _load_reader(name, _SUSPECT_FINDER, device) if "cvgi" in read_manifest(name) else None


def graph_for(model: str, path: str | None) -> Graph:
    """The named graph; else the one that `model` was pre-trained with; else the shipped one."""
    return load_graph(path or optional_file(model, graphs.FILE))


def save_reader(model: CharacterModel, graph: Graph, folder: Path) -> None:
    save_parts(folder, model.model, model.tokenizer)
    graph.save(folder / graphs.FILE)


def _load_reader(name: str, part: str, device: torch.device) -> tuple[Graph, CharacterModel]:
    folder = fetched_folder(name, part)
    return load_graph(folder / graphs.FILE), CharacterModel.load(str(folder), device)
