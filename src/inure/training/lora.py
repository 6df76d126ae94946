"""LoRA through PEFT, for the length of a training. The saved model has the adapters merged in."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import Conv1D, GradientCheckpointingLayer

from inure.errors import InputError


@contextmanager
def adapted(model: Any, rank: int | None, seed: int) -> Iterator[None]:
    if rank is None:
        yield
        return
    from peft import LoraConfig, LoraModel

    targets = _linear_layers(model)
    body = {id(weight) for weight in model.base_model.parameters()}
    head = [weight for weight in model.parameters() if id(weight) not in body]
    config = LoraConfig(
        r=rank,
        lora_alpha=2 * rank,
        target_modules=list(targets),
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in targets.values()),
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        tuner = LoraModel(model, config, "default")
    for weight in () if model.can_generate() else head:
        weight.requires_grad_()
    yield
    tuner.merge_and_unload().requires_grad_()
    vars(model).pop("peft_config", None)


def _linear_layers(model: Any) -> dict[str, Any]:
    """Those of its stack of layers. ALBERT, MPNet and XLNet do not mark theirs."""
    for kind in (GradientCheckpointingLayer, torch.nn.ModuleList):
        if found := {
            name: module
            for prefix, layer in model.named_modules()
            if isinstance(layer, kind)
            for name, module in layer.named_modules(prefix=prefix)
            if isinstance(module, torch.nn.Linear | Conv1D)
        }:
            return found
    raise InputError(f"{type(model).__name__} has no layers that LoRA adapts. Leave out lora_rank.")
