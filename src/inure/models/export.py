"""From a transformers classifier with its restorer to the files of an exported folder."""

import logging
import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, cast

import torch
from tokenizers import Tokenizer

from inure.errors import InputError, first_line
from inure.languages.chinese import graph as graphs
from inure.models.classifier.first_token import first_token_only
from inure.models.classifier.model import Classifier
from inure.models.classifier.mvp import MvpClassifier
from inure.models.compute.forward import logits_at
from inure.models.helpers.characters import CharacterModel
from inure.models.hub import pretrained, quiet_transformers
from inure.models.loading import load_classifier, trainable_copy, writes_text
from inure.models.network import Inputs
from inure.runtime.kinds import is_name
from inure.runtime.manifest import read_manifest
from inure.runtime.onnx.record import NETWORK, READER, TOKENIZER, ExportRecord, ReaderRecord

_OPSET = 17
_TRACED = [("a short one", "b"), ("a longer text, so that the other is padded", "c d")]
_REFUSED = {
    "cvgi": "it appends CVGI's spans to each text",
    "noise": "AdvFooler's noise makes its answers random",
}


def exportable(model: Any, tokenizer: Any, multi_label: bool) -> Classifier:
    """In float32 on the CPU. What cannot be exported is refused before its weights are read."""
    name = os.path.expanduser(model) if is_name(model) else type(model).__name__  # noqa: PTH111
    if writes_text(model):
        raise _refusal(name, "it is a reply model, which writes text")
    if is_name(model):
        parts = read_manifest(name)
        if cause := next((cause for key, cause in _REFUSED.items() if key in parts), None):
            raise _refusal(name, cause)
        config = pretrained("AutoConfig", name)
        if config.is_encoder_decoder:
            raise _refusal(name, f"{config.model_type} has a decoder behind its encoder")
        if config.model_type == "roc_bert":
            raise _refusal(name, "RoCBert's tokenizer runs in Python alone")
    classifier = load_classifier(model, tokenizer, "cpu", multi_label)
    if type(classifier) not in (Classifier, MvpClassifier) or classifier.noise:
        raise _refusal(name, _REFUSED["noise" if classifier.noise else "cvgi"])
    if not all(one.tokenizer.is_fast for one in (classifier, _reader_of(classifier)) if one):
        raise _refusal(name, "its tokenizer, or its restorer's, runs in Python alone")
    if classifier.model.dtype != torch.float32:
        classifier = cast(Classifier, trainable_copy(classifier))
    return classifier


def write_exported(classifier: Classifier, folder: Path) -> None:
    tokenizer, restorer, reader = classifier.tokenizer, classifier.restorer, _reader_of(classifier)
    inputs = classifier.tensors(classifier.encode(_TRACED))
    inputs.pop("editable", None)
    with first_token_only(classifier.model):
        _write_network(classifier, classifier.forward, inputs, folder)
    if restorer:
        restorer.save(folder)
    if reader and restorer and restorer.chinese:
        _write_reader(reader, folder / READER)
        restorer.chinese().graph.save(folder / READER / graphs.FILE)
    ExportRecord(
        source=Path(classifier.name).name,
        fingerprint=classifier.fingerprint(),
        classes=list(classifier.classes),
        decision=classifier.decision,
        window=classifier.text_window,
        truncates=tokenizer.truncation_side,
        pads_left=getattr(classifier.model.config, "summary_type", None) == "last",
        padding=classifier.model.config.pad_token_id,
        unknown_token=classifier.unknown_token,
        splits_special_tokens=tokenizer.split_special_tokens,
        prompts=list(map(list, getattr(classifier, "_prompts", ()))),
        mask=tokenizer.mask_token_id,
        trained_on=list(classifier.trained_on),
        has_restorer=restorer is not None,
        reader=ReaderRecord(special=reader.special, window=reader.window) if reader else None,
    ).write(folder)


def quantize_in_place(folder: Path) -> None:
    """Call it once the folder has been loaded, which imports ONNX Runtime without telemetry."""
    from onnxruntime.quantization import quantize_dynamic

    for network in list(folder.rglob(NETWORK)):
        # A network of over 2 GB keeps its weights in other files.
        weights = [
            one for one in network.parent.iterdir() if one.is_file() and one.suffix != ".json"
        ]
        small, before = network.with_name("int8.onnx"), logging.root.manager.disable
        logging.disable(logging.WARNING)
        try:
            # Seven bits a weight, since eight overflow on processors without VNNI.
            quantize_dynamic(network, small, per_channel=True, reduce_range=True)
        finally:
            logging.disable(before)
        for file in weights:
            file.unlink()
        small.replace(network)
    ExportRecord.read(folder).model_copy(update={"is_quantized": True}).write(folder)


def _refusal(name: str, cause: str) -> InputError:
    return InputError(f"{name} cannot be exported: {cause}. `inure serve` runs it as it is.")


def _reader_of(classifier: Classifier) -> CharacterModel | None:
    if not (classifier.restorer and classifier.restorer.chinese):
        return None
    reader = classifier.restorer.chinese().model
    assert isinstance(reader, CharacterModel)
    return reader


def _write_reader(reader: CharacterModel, folder: Path) -> None:
    def forward(inputs: Inputs) -> torch.Tensor:
        where = inputs.pop("where")
        return logits_at(reader.model, inputs, (where[:, 0], where[:, 1])).log_softmax(-1)

    reader.model.float()
    inputs = reader.tensors([["好", None], ["好", "好", None, "好"]])
    _write_network(
        reader, forward, inputs | {"where": torch.tensor([[0, 2], [1, 3], [1, 1]])}, folder
    )


class _Traced(torch.nn.Module):
    def __init__(self, model: Any, forward: Callable[[Inputs], torch.Tensor], names: list[str]):
        super().__init__()
        self.model, self._forward, self._names = model, forward, names

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        return self._forward(dict(zip(self._names, tensors, strict=True)))


def _write_network(
    owner: Classifier | CharacterModel,
    forward: Callable[[Inputs], torch.Tensor],
    inputs: Mapping[str, torch.Tensor],
    folder: Path,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = Tokenizer.from_str(owner.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    axes = {
        name: {0: "places"} if name in ("where", "gaps") else {0: "rows", 1: "tokens"}
        for name in inputs
    }
    try:
        with warnings.catch_warnings(action="ignore"), quiet_transformers(), torch.no_grad():
            owner.model.set_attn_implementation("eager")
            owner.model.config.use_cache = False
            # The tracer takes a fifth of the time of torch.export, and its graph runs faster.
            torch.onnx.export(
                _Traced(owner.model, forward, list(inputs)).eval(),
                tuple(inputs.values()),
                str(folder / NETWORK),
                input_names=list(inputs),
                output_names=["logits"],
                dynamic_axes=axes | {"logits": {0: "answers"}},
                opset_version=_OPSET,
                dynamo=False,
            )
    except (RuntimeError, ValueError, TypeError, IndexError) as error:
        cause = f"torch fails on its architecture with {first_line(error)[:200]!r}"
        raise _refusal(owner.name, cause) from None
