"""Generation in batches that shrink as rows end, so that a long text costs the others nothing."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutput

from inure.models.compute.batching import padded
from inure.models.compute.inference import inference
from inure.models.compute.onednn import weights_kept_packed
from inure.models.hub import quiet_transformers

Choose = Callable[[torch.Tensor, list[int]], torch.Tensor]
"""From the scores of the rows still running, and their places in the batch, to their tokens."""


def decode(
    model: Any,
    prompts: Sequence[Sequence[int]],
    limits: Sequence[int],
    choose: Choose = lambda scores, _: scores.argmax(dim=-1),
    encoded: torch.Tensor | None = None,
    low_precision: bool = False,
) -> list[list[int]]:
    """The new tokens of each prompt, its end token included. The model's own rules apply.

    `encoded` is the encoder's output for the prompts, if that is known.
    """
    is_causal = not model.config.is_encoder_decoder
    ids, mask = padded(prompts, model.config.pad_token_id, model.device, on_left=is_causal)
    with weights_kept_packed(), inference(model, low_precision), quiet_transformers():
        # `generate` prepares the inputs and the rules, and hands the loop over.
        return model.generate(
            input_ids=ids,
            attention_mask=mask,
            max_new_tokens=max(limits),
            do_sample=False,
            num_beams=1,
            num_return_sequences=1,
            custom_generate=_Loop(mask, limits, choose),
            **({} if encoded is None else {"encoder_outputs": BaseModelOutput(encoded)}),
        )


class _Loop:
    def __init__(self, mask: torch.Tensor, limits: Sequence[int], choose: Choose) -> None:
        self._mask, self._limits, self._choose = mask, limits, choose

    def __call__(
        self, model: Any, input_ids: torch.Tensor, logits_processor: Any, **given: Any
    ) -> list[list[int]]:
        ends = given["generation_config"].eos_token_id
        ends = set(ends if isinstance(ends, list) else [ends])
        written: list[list[int]] = [[] for _ in input_ids]
        rows, fresh, mask, cache = list(range(len(input_ids))), input_ids, self._mask, None
        encoded = given["encoder_outputs"][0] if model.config.is_encoder_decoder else None
        while rows:
            output = _step(model, fresh, mask, encoded, cache)
            scores, cache = output.logits[:, -1].float(), output[_cache_name(model)]
            if logits_processor:  # Some rules keep a state for each row of the whole batch.
                whole = scores.new_zeros(len(input_ids), scores.shape[1])
                whole[rows] = scores
                scores = logits_processor(input_ids, whole)[rows]
            fresh = self._choose(scores, rows)[:, None]
            input_ids = torch.nn.functional.pad(input_ids, (0, 1))
            input_ids[rows, -1:] = fresh
            running = []
            for at, (row, token) in enumerate(zip(rows, fresh[:, 0].tolist(), strict=True)):
                written[row].append(token)
                if token not in ends and len(written[row]) < self._limits[row]:
                    running.append(at)
            if encoded is None:
                mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            if 0 < len(running) < len(rows):
                cache.reorder_cache(torch.tensor(running, device=fresh.device))
                fresh, mask = fresh[running], mask[running]
                encoded = None if encoded is None else encoded[running]
            rows = [rows[at] for at in running]
        return written


def _step(
    model: Any, fresh: torch.Tensor, mask: torch.Tensor, encoded: torch.Tensor | None, cache: Any
) -> Any:
    shared = {"attention_mask": mask, _cache_name(model): cache, "use_cache": True}
    if encoded is not None:
        return model(decoder_input_ids=fresh, encoder_outputs=BaseModelOutput(encoded), **shared)
    positions = (mask.cumsum(dim=1) - 1).clamp_min(0)[:, -fresh.shape[1] :]
    return model(input_ids=fresh, position_ids=positions, logits_to_keep=1, **shared)


def _cache_name(model: Any) -> str:
    """transformers renames it within the releases that inure supports."""
    is_renamed = "cache" in inspect.signature(type(model).forward).parameters
    return "cache" if is_renamed else "past_key_values"
