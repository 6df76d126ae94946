"""From whatever the user passed as a model to a victim."""

import copy
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from inure.errors import InputError
from inure.models.classifier.model import Classifier
from inure.models.classifier.mvp import MvpClassifier
from inure.models.classifier.prompted import PromptedVictim
from inure.models.folder import with_saved_defence, with_saved_postfix
from inure.models.hub import pick_device, pretrained, pretrained_tokenizer, pretrained_with_head
from inure.models.network import Network
from inure.models.replies.model import ReplyModel
from inure.models.replies.prompts import ReplySettings
from inure.models.replies.victim import ReplyFunction
from inure.registry import FUNCTION_PATH, import_function
from inure.runtime.function import FunctionVictim
from inure.runtime.manifest import read_manifest
from inure.spans import Texts


def load_victim(
    model: Any, tokenizer: Any, device: str | None, samples: Sequence[Texts], labels: Sequence[str]
) -> Classifier | FunctionVictim:
    """`samples` and `labels` serve to find out what a bare function's answers mean."""
    name, model = _named(model)
    if _is_name(model) or _loaded_parts(model, tokenizer):
        return load_classifier(model, tokenizer, device)
    for method in ("predict_proba", "decision_function", "predict"):
        if hasattr(model, method) and hasattr(model, "classes_"):
            classes = [str(label) for label in model.classes_]
            gives_logits = method == "decision_function"
            function = getattr(model, method)
            return FunctionVictim(name, function, samples, labels, classes, gives_logits)
    if not callable(model):
        raise InputError(
            f"A {name} is not a model. Pass a hub name, a folder, a model with its tokenizer, a "
            "pipeline, a fitted scikit-learn pipeline or a function of a list of texts."
        )
    return FunctionVictim(name, model, samples, labels)


def load_writer(
    model: Any, tokenizer: Any, device: str | None, settings: ReplySettings
) -> ReplyModel | ReplyFunction:
    name, model = _named(model)
    if _is_name(model) or _is_loaded(model):
        return load_reply_model(model, tokenizer, device, settings)
    if not callable(model):
        raise InputError(
            f"The data holds texts to write, and a {name} writes none. Pass a hub name, a folder, "
            "a model with its tokenizer, a pipeline or a function of a list of texts."
        )
    return ReplyFunction(name, model, settings)


def load_reply_model(
    model: Any, tokenizer: Any, device: str | None, settings: ReplySettings | None = None
) -> ReplyModel:
    """What `settings` sets wins over what the folder stores."""
    given = settings.model_dump(exclude_unset=True) if settings else {}
    if isinstance(wrapped := getattr(model, "_network", None), ReplyModel):  # `inure.Model`
        return replace(wrapped, settings=wrapped.settings.model_copy(update=given))
    if not writes_text(model):
        raise InputError(
            f"The data holds texts to write, and {model if _is_name(model) else 'the model'} "
            "is no transformers model that writes any. For a classifier, name the columns with "
            "--text and --label."
        )
    if not _is_name(model):
        model, tokenizer = _model_and_tokenizer(model, tokenizer)
        name = model.name_or_path or type(model).__name__
        if tokenizer is None:
            raise InputError(f"{name} came without its tokenizer. Pass (model, tokenizer).")
        model.to(pick_device(device) if device else model.device)
        return ReplyModel(name, model, tokenizer, settings=ReplySettings(**given))
    name = _as_name(model)
    is_seq2seq = pretrained("AutoConfig", name).is_encoder_decoder
    kind = "AutoModelForSeq2SeqLM" if is_seq2seq else "AutoModelForCausalLM"
    target = pick_device(device)
    # A processor has no fast half precision.
    options = {"dtype": torch.float32} if target.type == "cpu" else {}
    network = pretrained_with_head(kind, name, "language-model", **options).to(target)
    chosen = ReplySettings(**read_manifest(name).get("replies", {}) | given)
    tokenizer = tokenizer or pretrained_tokenizer(name)
    return with_saved_defence(ReplyModel(name, network, tokenizer, settings=chosen))


def load_network(model: Any, tokenizer: Any, device: str | None) -> Network:
    return (load_reply_model if writes_text(model) else load_classifier)(model, tokenizer, device)


def writes_text(model: Any) -> bool:
    if not _is_name(model):
        loaded = _model_and_tokenizer(getattr(model, "_network", model), None)[0]
        return isinstance(loaded, torch.nn.Module) and getattr(loaded, "can_generate", bool)()
    config = pretrained("AutoConfig", _as_name(model))
    kinds = " ".join(config.architectures or ())
    is_language_model = "CausalLM" in kinds or "LMHeadModel" in kinds
    return is_language_model or (config.is_encoder_decoder and "Classification" not in kinds)


def load_prompted(
    model: Any, tokenizer: Any, device: str | None, prompt: str, label_words: Sequence[str]
) -> PromptedVictim:
    if _is_name(model):
        name, target = _as_name(model), pick_device(device)
        architectures = pretrained("AutoConfig", name).architectures or ()
    else:
        model, tokenizer = _model_and_tokenizer(model, tokenizer)
        architectures = [type(model).__name__]
        name = getattr(model, "name_or_path", "") or architectures[0]
    if not any(kind.endswith(("CausalLM", "LMHeadModel")) for kind in architectures):
        raise InputError(f"--prompt is for a causal language model, and {name} is not one.")
    if _is_name(model):
        model = pretrained_with_head("AutoModelForCausalLM", name, "language-model").to(target)
        tokenizer = tokenizer or pretrained_tokenizer(name)
    elif tokenizer is None:
        raise InputError(f"{name} came without its tokenizer. Pass (model, tokenizer).")
    elif device:
        model.to(pick_device(device))
    return PromptedVictim(name, model, tokenizer, prompt, label_words)


def load_classifier(model: Any, tokenizer: Any, device: str | None) -> Classifier:
    if _is_name(model):
        name, target = _as_name(model), pick_device(device)
        if is_bare_encoder(name):
            raise InputError(
                f"{name} is not a trained classifier. `inure harden` makes one from it; add "
                "--method plain for an ordinary fine-tune. To audit a causal language model as "
                "it is, give `inure audit` a --prompt, or name a column of texts to write with "
                "--response."
            )
        if prompts := read_manifest(name).get("mvp"):
            network = pretrained_with_head("AutoModelForMaskedLM", name, "masked-LM").to(target)
            tokenizer = tokenizer or pretrained_tokenizer(name)
            return with_saved_defence(MvpClassifier(name, network, tokenizer, **prompts))
        network = pretrained_with_head("AutoModelForSequenceClassification", name, "classifier")
        classifier = Classifier(name, network.to(target), tokenizer or pretrained_tokenizer(name))
        return with_saved_postfix(with_saved_defence(classifier))
    loaded = _loaded_parts(model, tokenizer)
    if loaded is None:
        raise InputError(
            f"A {type(model).__name__} can only be audited. Here, pass a transformers model with "
            "its tokenizer, or its hub name or folder."
        )
    if device:
        loaded.model.to(pick_device(device))
    return loaded


def is_bare_encoder(model: Any) -> bool:
    if not _is_name(model):
        return False
    architectures = pretrained("AutoConfig", _as_name(model)).architectures
    if "mvp" in read_manifest(_as_name(model)):
        return False
    return bool(architectures) and not any("SequenceClassification" in a for a in architectures)


def new_classifier(model: Any, classes: Sequence[str], device: str | None, seed: int) -> Classifier:
    """A bare encoder under a fresh head."""
    name, target = _as_name(model), pick_device(device)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = pretrained(
            "AutoModelForSequenceClassification",
            name,
            id2label=dict(enumerate(classes)),
            label2id={label: index for index, label in enumerate(classes)},
            problem_type="single_label_classification",
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        )
    return Classifier(name, network.to(target), pretrained_tokenizer(name))


def trainable_copy(victim: Network) -> Network:
    model = copy.deepcopy(victim.model).float().requires_grad_()
    return replace(victim, model=model, tokenizer=copy.deepcopy(victim.tokenizer))


def _named(model: Any) -> tuple[str, Any]:
    """With module:function imported."""
    if isinstance(model, str) and FUNCTION_PATH.fullmatch(model) and not Path(model).exists():
        return model, import_function(model)
    return getattr(model, "__name__", type(model).__name__), model


def _is_loaded(model: Any) -> bool:
    inner = _model_and_tokenizer(getattr(model, "_network", model), None)[0]
    return isinstance(inner, torch.nn.Module) and hasattr(inner, "config")


def _is_name(model: Any) -> bool:
    return isinstance(model, str | os.PathLike)


def _as_name(model: Any) -> str:
    return os.path.expanduser(model)  # noqa: PTH111 (a hub name is not a path)


def _model_and_tokenizer(model: Any, tokenizer: Any) -> tuple[Any, Any]:
    if isinstance(model, tuple) and len(model) == 2:
        return model
    if hasattr(model, "model") and hasattr(model, "tokenizer"):  # A pipeline
        return model.model, model.tokenizer
    return model, tokenizer


def _loaded_parts(model: Any, tokenizer: Any) -> Classifier | None:
    if isinstance(wrapped := getattr(model, "_network", None), Classifier):  # `inure.Model`
        return wrapped
    if not _is_loaded(model):
        return None
    model, tokenizer = _model_and_tokenizer(getattr(model, "_network", model), tokenizer)
    name = getattr(model, "name_or_path", "") or type(model).__name__
    if tokenizer is None:
        raise InputError(f"{name} came without its tokenizer. Pass (model, tokenizer).")
    if "SequenceClassification" not in type(model).__name__:
        raise InputError(
            f"{name} is a {type(model).__name__}, not a sequence classifier. Pass a bare encoder "
            "to `harden` by its name or folder."
        )
    return Classifier(name, model, tokenizer)
