"""AdvFooler's noise: added in every layer, between its attention and its feed-forward block."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Literal

import torch
from pydantic import Field
from transformers import GradientCheckpointingLayer

from inure.errors import InputError
from inure.settings import Settings

# A layer's last attention step. Where a norm follows the residual sum, that norm ends the step.
_AFTER_ATTENTION = ("sa_layer_norm", "attention", "encoder_attn", "self_attn", "attn")
_AFTER_ATTENTION_IN_BART = ("encoder_attn_layer_norm", "self_attn_layer_norm")
_NORMED_LIKE_BART = ("bart", "marian", "blenderbot-small")


class NoiseSettings(Settings):
    std: float = Field(0.8, ge=0)
    part: Literal["all", "encoder", "decoder"] = "all"


class Noise:
    def __init__(self, settings: NoiseSettings) -> None:
        self.settings = settings
        # Unpredictable in service. An audit seeds it.
        self.generator = torch.Generator()
        self.generator.seed()

    @contextmanager
    def added_to(self, model: Any) -> Iterator[None]:
        # An encoder's classifier reads [CLS]. MVP reads its mask, and a decoder any position.
        hook = partial(self._add, _is_encoder(model) and model.get_output_embeddings() is None)
        with ExitStack() as stack:
            for module in self.places_in(model):
                stack.enter_context(module.register_forward_hook(hook))
            yield

    def places_in(self, model: Any) -> list[Any]:
        part, kind = self.settings.part, model.config.model_type
        if model.config.is_encoder_decoder:
            stacks = {"encoder": model.get_encoder(), "decoder": model.get_decoder()}
        else:
            stacks = {"encoder" if _is_encoder(model) else "decoder": model}
        if part not in ("all", *stacks):
            raise InputError(f"A {kind} model has no {part}. Leave out --set part={part}.")
        places = [
            _after_attention(layer, kind)
            for name, stack in stacks.items()
            for layer in stack.modules()
            if part in ("all", name) and isinstance(layer, GradientCheckpointingLayer)
        ]
        if not places or None in places:
            raise InputError(f"advfooler cannot find the attention blocks of a {kind} model.")
        return places

    def _add(self, first_only: bool, module: Any, inputs: Any, output: Any) -> Any:
        states = output[0] if isinstance(output, tuple) else output
        count = 1 if first_only else states.shape[1]
        noise = torch.randn(len(states), count, states.shape[2], generator=self.generator)
        noisy = states.clone()
        noisy[:, :count] += self.settings.std * noise.to(states)
        return (noisy, *output[1:]) if isinstance(output, tuple) else noisy


def _is_encoder(model: Any) -> bool:
    if model.config.is_encoder_decoder:
        return False
    return not any(getattr(module, "is_causal", False) for module in model.modules())


def _after_attention(layer: Any, kind: str) -> Any:
    if isinstance(getattr(layer, "layer", None), torch.nn.ModuleList):  # T5: feed-forward is last.
        return layer.layer[-2]
    names = _AFTER_ATTENTION_IN_BART if kind in _NORMED_LIKE_BART else _AFTER_ATTENTION
    return next((getattr(layer, name) for name in names if hasattr(layer, name)), None)
