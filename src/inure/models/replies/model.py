"""A model that writes text: a chat bot, a summariser or a translator."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from inure.data.dialogues import Exchange
from inure.errors import InputError
from inure.models.compute.batching import batches_by_length, padded
from inure.models.compute.forward import logits_at
from inure.models.compute.inference import inference
from inure.models.network import Inputs, Network
from inure.models.replies.decoding import decode
from inure.models.replies.prompts import Prompt, Prompter, ReplySettings
from inure.runtime.stages import Restoring, Stage
from inure.text.spans import Texts

IGNORED = -100
_TOKENS_KEPT = 31


class Encoding(NamedTuple):
    ids: tuple[int, ...]
    turn: tuple[int, int]
    """The tokens of the last user turn."""
    target: tuple[int, ...]
    reference: str

    @property
    def length(self) -> int:
        return len(self.ids) + len(self.target)


@dataclass
class ReplyModel(Network):
    """Its inputs are an `Exchange`'s texts, of which only the first is ever edited."""

    settings: ReplySettings = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.tokenizer.is_fast:
            raise InputError(f"{self.name} has no fast tokenizer, which inure needs for replies.")

    @property
    def is_causal(self) -> bool:
        return not self.model.config.is_encoder_decoder

    @cached_property
    def prompter(self) -> Prompter:
        room = self.window - self.is_causal * self._longest_reply
        return Prompter(self.tokenizer, self.settings, room)

    @property
    def _longest_reply(self) -> int:
        return min(self.settings.max_reply_tokens, self.window // 2)

    def _identity(self) -> tuple[object, ...]:
        return dict(self.settings), self.restorer is not None

    @property
    def stages(self) -> tuple[Stage, ...]:
        return (Restoring(self.restorer, segments=1),) if self.restorer else ()

    def visible(self, texts: Texts) -> tuple[int, ...]:
        return (self.prompter.prompt(Exchange.of(texts)).visible,)

    def encode(self, inputs: Sequence[Texts]) -> list[Encoding]:
        exchanges = list(map(Exchange.of, inputs))
        return [self.encoding(self.prompter.prompt(one), one.response) for one in exchanges]

    def encoding(self, prompt: Prompt, response: str) -> Encoding:
        tokenizer, longest = self.tokenizer, self._longest_reply
        if self.is_causal:
            words = tokenizer(response, add_special_tokens=False, verbose=False)["input_ids"]
            target = [*words, tokenizer.eos_token_id][:longest]
        else:
            cut = {"truncation": True, "max_length": longest}
            target = tokenizer(text_target=response, **cut)["input_ids"]
        return Encoding(prompt.ids, prompt.turn, tuple(target), response)

    def tensors(self, encodings: Sequence[Encoding]) -> Inputs:
        """`labels` holds, at each position, the target token that is predicted there."""
        device, is_causal = self.model.device, self.is_causal
        rows = [one.ids + one.target[:-1] if is_causal else one.ids for one in encodings]
        ids, mask = padded(rows, self.model.config.pad_token_id, device)
        targets = [(IGNORED,) * is_causal * (len(one.ids) - 1) + one.target for one in encodings]
        at = torch.arange(ids.shape[1], device=device)
        start, end, size = ids.new_tensor([(*e.turn, len(e.ids)) for e in encodings]).T[..., None]
        return {
            "input_ids": ids,
            "attention_mask": mask,
            "labels": padded(targets, IGNORED, device)[0],
            "editable": (start <= at) & (at < end),
            "readable": at < size,
        }

    def readable(self, inputs: Inputs) -> torch.Tensor:
        return inputs["readable"]

    def target_logits(self, inputs: Inputs) -> torch.Tensor:
        """Under teacher forcing: a row for each target token of the batch."""
        labels = inputs["labels"]
        given: dict[str, Any] = {key: inputs[key] for key in ("input_ids", "attention_mask")}
        if "encoded" in inputs:
            given["encoder_outputs"] = BaseModelOutput(inputs["encoded"])
        if not self.is_causal:
            previous = labels.roll(1, dims=1)
            previous[:, 0] = self.model.generation_config.decoder_start_token_id
            given["decoder_input_ids"] = previous.where(previous != IGNORED, 0)
        return logits_at(self.model, given, labels != IGNORED, use_cache=False).float()

    def loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        """`labels` counts only if it comes from `token_targets`."""
        losses = self._token_losses(inputs, labels if labels.ndim > 1 else None)
        # Row by row, so that accumulated batches add up to one large one.
        return (losses.sum(dim=1) / (inputs["labels"] != IGNORED).sum(dim=1)).mean()

    def token_targets(self, encodings: Sequence[Encoding], share: float) -> np.ndarray:
        """At each target token, its likeliest tokens' ids and probabilities.

        The token itself comes first, with the weight that `share` leaves.
        """
        inputs = self.tensors(encodings)
        with inference(self.model):
            own = self.target_logits(inputs).softmax(dim=-1)
            written = inputs["labels"][inputs["labels"] != IGNORED][:, None]
            others = own.scatter(1, written, -1).topk(min(_TOKENS_KEPT, own.shape[1] - 1)).indices
            ids = torch.cat([written, others], dim=1)
            shares = share * own.gather(1, ids)
            shares[:, 0] += 1 - share
            rows = torch.stack([ids, shares], dim=1).split([len(one.target) for one in encodings])
            return pad_sequence(list(rows), batch_first=True).cpu().numpy()

    def margins(self, encodings: Sequence[Encoding], labels: Sequence[int]) -> list[float]:
        return [-float(losses.mean()) for losses in self.reference_losses(encodings)]

    def reference_losses(
        self, encodings: Sequence[Encoding], encoded: torch.Tensor | None = None
    ) -> list[Any]:
        """For each row, the cross-entropy of each of its target tokens."""
        found: list[Any] = [None] * len(encodings)
        with inference(self.model):
            for batch in batches_by_length([one.length for one in encodings], self.model.device):
                inputs = self.tensors([encodings[at] for at in batch])
                if encoded is not None:
                    inputs["encoded"] = encoded[batch, : inputs["input_ids"].shape[1]]
                losses = self._token_losses(inputs).cpu().numpy()
                is_target = (inputs["labels"] != IGNORED).cpu().numpy()
                for at, own, mask in zip(batch, losses, is_target, strict=True):
                    found[at] = own[mask].astype(np.float64)
        return found

    def replies(self, encodings: Sequence[Encoding]) -> list[str]:
        """By greedy decoding."""
        return self._by_batch(self._written, encodings)

    def judged_replies(self, encodings: Sequence[Encoding]) -> list[tuple[str, float]]:
        """Each with the mean probability of its reference's tokens, from one encoder pass."""

        def judged(batch: Sequence[Encoding], encoded: torch.Tensor | None) -> Any:
            likelihoods = (np.exp(-own).mean() for own in self.reference_losses(batch, encoded))
            return zip(self._written(batch, encoded), likelihoods, strict=True)

        return self._by_batch(judged, encodings)

    def _by_batch(self, work: Callable[..., Iterable[Any]], encodings: Sequence[Encoding]) -> Any:
        found: dict[int, Any] = {}
        lengths = [len(one.ids) for one in encodings]
        for places in batches_by_length(lengths, self.model.device, decodes=True):
            batch = [encodings[at] for at in places]
            with self.noisy():
                found.update(zip(places, work(batch, self._encoded(batch)), strict=True))
        return [found[at] for at in range(len(encodings))]

    def _encoded(self, batch: Sequence[Encoding]) -> torch.Tensor | None:
        """In tighter batches than decoding's, since padding costs the encoder in full."""
        if self.is_causal:
            return None
        rows: dict[int, torch.Tensor] = {}
        lengths = [len(one.ids) for one in batch]
        with inference(self.model):
            for places in batches_by_length(lengths, self.model.device):
                inputs = padded([batch[at].ids for at in places], 0, self.model.device)
                states = self.model.get_encoder()(input_ids=inputs[0], attention_mask=inputs[1])[0]
                rows.update(zip(places, states, strict=True))
            return pad_sequence([rows[at] for at in range(len(batch))], batch_first=True)

    def _written(self, batch: Sequence[Encoding], encoded: torch.Tensor | None) -> list[str]:
        limits = [self._longest_reply] * len(batch)
        written = decode(self.model, [one.ids for one in batch], limits, encoded=encoded)
        return [self.tokenizer.decode(ids, skip_special_tokens=True).strip() for ids in written]

    def _token_losses(self, inputs: Inputs, targets: torch.Tensor | None = None) -> torch.Tensor:
        is_target = inputs["labels"] != IGNORED
        logits = self.target_logits(inputs)
        if targets is None:
            losses = cross_entropy(logits, inputs["labels"][is_target], reduction="none")
        else:
            places = torch.arange(targets.shape[1], device=targets.device)
            ids, shares = targets[places < is_target.sum(dim=1, keepdim=True)].unbind(dim=1)
            losses = top_k_cross_entropy(logits, ids.long(), shares)
        return losses.new_zeros(is_target.shape).masked_scatter(is_target, losses)


def top_k_cross_entropy(
    logits: torch.Tensor, ids: torch.Tensor, shares: torch.Tensor
) -> torch.Tensor:
    """All tokens other than `ids` count as one, which has the share that is left."""
    listed = logits.gather(1, ids)
    rest = logits.scatter(1, ids, torch.finfo(logits.dtype).min).logsumexp(dim=1, keepdim=True)
    left = (1 - shares.sum(dim=1, keepdim=True)).clamp_min(0)
    merged, wanted = torch.cat([listed, rest], dim=1), torch.cat([shares, left], dim=1)
    return cross_entropy(merged, wanted, reduction="none")
