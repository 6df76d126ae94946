"""From a hub name, a folder or a loaded transformers model to a network."""

import copy
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_MASKED_LM_MAPPING

from inure.errors import InputError
from inure.models.adapters import merged
from inure.models.classifier.model import MULTI_LABEL, Classifier
from inure.models.classifier.mvp import MvpClassifier
from inure.models.classifier.prompted import PromptedVictim
from inure.models.folder import with_saved_defence, with_saved_postfix, with_saved_thresholds
from inure.models.hub import pick_device, pretrained, pretrained_tokenizer, pretrained_with_head
from inure.models.network import Network
from inure.models.replies.model import ReplyModel
from inure.models.replies.prompts import ReplySettings
from inure.models.replies.victim import ReplyVictim
from inure.runtime.defended import Defended
from inure.runtime.kinds import is_name, is_network, model_and_tokenizer
from inure.runtime.manifest import read_manifest
from inure.runtime.victim import Victim


def as_victim(network: Network) -> Victim:
    """With its whole defence."""
    if isinstance(network, ReplyModel):
        return ReplyVictim(network)
    assert isinstance(network, Classifier)
    return Defended(network, network.stages) if network.stages else network


def load_network(model: Any, tokenizer: Any, device: str | None) -> Network:
    return (load_reply_model if writes_text(model) else load_classifier)(model, tokenizer, device)


def load_reply_model(
    model: Any, tokenizer: Any, device: str | None, settings: ReplySettings | None = None
) -> ReplyModel:
    """What `settings` sets wins over what the folder stores."""
    given = settings.model_dump(exclude_unset=True) if settings else {}
    if isinstance(model, ReplyModel):
        return replace(model, settings=model.settings.model_copy(update=given))
    if not writes_text(model):
        raise InputError(
            f"The data holds texts to write, and {model if is_name(model) else 'the model'} "
            "is no transformers model that writes any. For a classifier, name the columns with "
            "--text and --label."
        )
    if not is_name(model):
        return ReplyModel(*_borrowed(model, tokenizer, device), settings=ReplySettings(**given))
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


def writes_text(model: Any) -> bool:
    if isinstance(model, Network):
        return isinstance(model, ReplyModel)
    if not is_name(model):
        return is_network(model) and getattr(model_and_tokenizer(model)[0], "can_generate", bool)()
    config = pretrained("AutoConfig", _as_name(model))
    if not config.architectures and not config.is_encoder_decoder and not is_bare_encoder(model):
        return False
    kinds = " ".join(config.architectures or ())
    is_seq2seq = config.is_encoder_decoder and "Classification" not in kinds
    return is_seq2seq or _is_causal(config, kinds)


def _is_causal(config: Any, kinds: str) -> bool:
    """A model that also reads images, such as Gemma 3, goes by "ConditionalGeneration"."""
    if "CausalLM" in kinds or "LMHeadModel" in kinds:
        return True
    is_decoder = type(config) in MODEL_FOR_CAUSAL_LM_MAPPING and not config.is_encoder_decoder
    is_unstated = not kinds and type(config) not in MODEL_FOR_MASKED_LM_MAPPING
    return is_decoder and ("ConditionalGeneration" in kinds or is_unstated)


def load_prompted(
    model: Any, tokenizer: Any, device: str | None, prompt: str, label_words: Sequence[str]
) -> PromptedVictim:
    if is_name(model):
        name = _as_name(model)
        config = pretrained("AutoConfig", name)
        kinds = " ".join(config.architectures or ())
    else:
        loaded = model_and_tokenizer(model)[0]
        config, kinds = getattr(loaded, "config", None), type(loaded).__name__
        name = getattr(loaded, "name_or_path", "") or kinds
    if not _is_causal(config, kinds):
        raise InputError(f"--prompt is for a causal language model, and {name} is not one.")
    if not is_name(model):
        return PromptedVictim(*_borrowed(model, tokenizer, device), prompt, label_words)
    model = pretrained_with_head("AutoModelForCausalLM", name, "language-model")
    tokenizer = tokenizer or pretrained_tokenizer(name)
    return PromptedVictim(name, model.to(pick_device(device)), tokenizer, prompt, label_words)


def load_classifier(
    model: Any, tokenizer: Any, device: str | None, multi_label: bool = False
) -> Classifier:
    """With `multi_label`, a head whose config does not say what it is gets read as one."""
    if isinstance(model, Classifier):
        return model
    if not is_name(model):
        return _loaded_classifier(model, tokenizer, device, multi_label)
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
        classifier: Classifier = MvpClassifier(name, network, tokenizer, **prompts)
    else:
        network = pretrained_with_head("AutoModelForSequenceClassification", name, "classifier")
        _read_as(network, multi_label)
        classifier = Classifier(name, network.to(target), tokenizer or pretrained_tokenizer(name))
    return with_saved_thresholds(with_saved_postfix(with_saved_defence(classifier)))


def is_bare_encoder(model: Any) -> bool:
    if not is_name(model):
        return False
    architectures = pretrained("AutoConfig", _as_name(model)).architectures
    if "mvp" in read_manifest(_as_name(model)):
        return False
    if architectures:
        return not any("SequenceClassification" in kind for kind in architectures)
    options = {"output_loading_info": True}  # Only its weights can tell.
    with torch.random.fork_rng(devices=[]):
        loading = pretrained("AutoModelForSequenceClassification", _as_name(model), **options)[1]
    return bool(loading["missing_keys"])


def new_classifier(
    model: Any, classes: Sequence[str], device: str | None, seed: int, multi_label: bool = False
) -> Classifier:
    """A bare encoder under a fresh head."""
    name, target = _as_name(model), pick_device(device)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = pretrained(
            "AutoModelForSequenceClassification",
            name,
            id2label=dict(enumerate(classes)),
            label2id={label: index for index, label in enumerate(classes)},
            problem_type=MULTI_LABEL if multi_label else "single_label_classification",
            ignore_mismatched_sizes=True,
            dtype=torch.float32,
        )
    return Classifier(name, network.to(target), pretrained_tokenizer(name))


def trainable_copy(victim: Network) -> Network:
    model = merged(copy.deepcopy(victim.model).float(), victim.name).requires_grad_()
    return replace(victim, model=model, tokenizer=copy.deepcopy(victim.tokenizer))


def _as_name(model: Any) -> str:
    return os.path.expanduser(model)  # noqa: PTH111 (a hub name is not a path)


def _read_as(network: Any, multi_label: bool) -> None:
    if multi_label and network.config.problem_type is None:
        network.config.problem_type = MULTI_LABEL


def _loaded_classifier(
    model: Any, tokenizer: Any, device: str | None, multi_label: bool
) -> Classifier:
    if not is_network(model):
        raise InputError(
            f"inure cannot train a {type(model).__name__}. `inure guard` defends it as it is. To "
            "train, pass a transformers model with its tokenizer, or its hub name or folder."
        )
    name, network, tokenizer = _borrowed(model, tokenizer, device)
    inner = getattr(network, "get_base_model", lambda: network)()  # Under a PEFT adapter
    if "SequenceClassification" not in type(inner).__name__:
        raise InputError(
            f"{name} is a {type(network).__name__}, not a sequence classifier. Pass a bare encoder "
            "to `harden` by its name or folder."
        )
    _read_as(network, multi_label)
    return Classifier(name, network, tokenizer)


def _borrowed(model: Any, tokenizer: Any, device: str | None) -> tuple[str, Any, Any]:
    """A name and copies, so that the caller's mode, device and padding token stay as they are."""
    model, tokenizer = model_and_tokenizer(model, tokenizer)
    name = getattr(model, "name_or_path", "") or type(model).__name__
    if tokenizer is None:
        raise InputError(f"{name} came without its tokenizer. Pass (model, tokenizer).")
    if device and (target := pick_device(device)) != model.device:
        return name, copy.deepcopy(model).to(target), copy.deepcopy(tokenizer)
    shared = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    return name, copy.deepcopy(model, shared), copy.deepcopy(tokenizer)
