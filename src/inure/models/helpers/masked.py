"""An encoder under a masked-LM head, whether or not it came with one."""

import copy
from typing import Any

import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoModelForMaskedLM

from inure.errors import InputError
from inure.models.helpers.characters import is_masked_lm
from inure.models.hub import pretrained
from inure.models.network import Network
from inure.progress import note


def check_is_encoder(config: Any, tokenizer: Any, name: str, purpose: str) -> None:
    has_mask = type(config) in MODEL_FOR_MASKED_LM_MAPPING and tokenizer.mask_token is not None
    if not has_mask or config.is_encoder_decoder:
        raise InputError(
            f"{purpose} needs a masked language model, such as BERT or RoBERTa, and {name} is "
            f"{config.model_type}."
        )


def load_masked_lm(name: str, **options: Any) -> Any:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model, loading = pretrained(
            "AutoModelForMaskedLM", name, output_loading_info=True, dtype=torch.float32, **options
        )
    if loading["missing_keys"]:
        _start_head_afresh(model, name)
    return model


def as_masked_lm(victim: Network, purpose: str) -> Any:
    """The victim's present encoder, under the head that its checkpoint has."""
    config = copy.deepcopy(victim.model.config)
    check_is_encoder(config, victim.tokenizer, victim.name, purpose)
    if is_masked_lm(config):
        model = load_masked_lm(victim.name, config=config, ignore_mismatched_sizes=True)
    else:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            model = AutoModelForMaskedLM.from_config(config).float()
        _start_head_afresh(model, victim.name)
    copy_encoder(victim.model, model)
    return model.to(victim.model.device)


def copy_encoder(source: Any, target: Any) -> None:
    target.base_model.load_state_dict(source.base_model.state_dict(), strict=False)


def _start_head_afresh(model: Any, name: str) -> None:
    """An identity lets the head compare states with word embeddings from the first step."""
    note(f"{name} has no masked-LM head, so it gets a new one. A model that has one does better.")
    encoder = set(model.base_model.modules())
    for module in model.modules():
        is_own = module not in encoder and module is not model.get_output_embeddings()
        if is_own and isinstance(module, torch.nn.Linear):
            torch.nn.init.eye_(module.weight)
