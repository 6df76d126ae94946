"""What classifiers and reply models share: a transformers model, its tokenizer and its defence."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, Self

import torch

from inure.models.compute.onednn import weights_kept_packed
from inure.models.hub import weights_fingerprint
from inure.models.noise import Noise
from inure.reading.restorer import Restorer
from inure.runtime.stages import Restoring, Stage
from inure.seeds import fingerprint, rng_for
from inure.text.spans import Texts

_WINDOW_IF_UNSTATED = 512
_REACH_IF_UNSTATED = 4096
"""Attention's memory grows with the square of the length."""
_UNSTATED = 1_000_000

Inputs = dict[str, torch.Tensor]


@dataclass
class Network:
    name: str
    model: Any
    tokenizer: Any
    restorer: Restorer | None = None
    """Stored with it. `encode` never runs it."""
    trained_on: Sequence[str] = ()
    """The edits that its training used, as far as inure knows."""
    noise: Noise | None = field(default=None, kw_only=True)
    unknown_token: str = field(init=False)
    on_gpu = False

    def __post_init__(self) -> None:
        tokenizer = self.tokenizer
        # A decoder finds its last token by the padding id, and GPT-2 comes without one.
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
        text_config, config = self.model.config.get_text_config(), self.model.config
        if getattr(text_config, "pad_token_id", None) is None:
            text_config.pad_token_id = tokenizer.pad_token_id
        config.pad_token_id = text_config.pad_token_id
        is_distinct = tokenizer.unk_token not in (None, tokenizer.pad_token, tokenizer.eos_token)
        self.unknown_token = tokenizer.unk_token if is_distinct else ""
        if self.model.device.type == "cuda":
            self.on_gpu = True
        self.model.eval()

    @property
    def window(self) -> int:
        return window_of(self.model, self.tokenizer)

    @contextmanager
    def within_trained_length(self) -> Iterator[None]:
        """Training keeps every layer's attention, so it reads less than a prediction may."""
        tokenizer, stated = self.tokenizer, self.tokenizer.model_max_length
        tokenizer.model_max_length = window_of(self.model, tokenizer)
        try:
            yield
        finally:
            tokenizer.model_max_length = stated

    @property
    def embedding(self) -> Any:
        """The module that looks up the input's tokens."""
        model = self.model.get_encoder() if self.model.config.is_encoder_decoder else self.model
        return model.get_input_embeddings()

    def fingerprint(self) -> str:
        own = fingerprint(weights_fingerprint(self.model), *self._identity())
        return fingerprint(own, dict(self.noise.settings)) if self.noise else own

    def _identity(self) -> tuple[object, ...]:
        raise NotImplementedError

    @property
    def stages(self) -> tuple[Stage, ...]:
        """What runs in front of it, in a `Defended`."""
        return (Restoring(self.restorer),) if self.restorer else ()

    def without_inure(self) -> "Network | None":
        """What plain transformers loads from its folder, unless that is all of it."""
        return self._weights_alone() if self.restorer or self.noise else None

    def _weights_alone(self) -> Self:
        name = f"{self.name}, loaded by plain transformers"
        return replace(self, name=name, restorer=None, noise=None)

    def noisy(self) -> AbstractContextManager[None]:
        """Around every pass that answers a user or an attacker."""
        return self.noise.added_to(self.model) if self.noise else nullcontext()

    @contextmanager
    def under_audit(self, seed: int) -> Iterator[None]:
        if self.noise:
            self.noise.generator.manual_seed(rng_for(seed, "noise").getrandbits(63))
        with weights_kept_packed():
            yield

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        raise NotImplementedError

    def tensors(self, encodings: Sequence[Any]) -> Inputs:
        raise NotImplementedError

    def editable(self, inputs: Inputs) -> torch.Tensor:
        """The tokens that an attacker writes."""
        return inputs["editable"] if "editable" in inputs else self.readable(inputs)

    def readable(self, inputs: Inputs) -> torch.Tensor:
        """The tokens of the input, without padding or a target."""
        return inputs["attention_mask"].bool()

    def loss(self, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
        """The mean over rows."""
        raise NotImplementedError

    def margins(self, encodings: Sequence[Any], labels: Sequence[Any]) -> list[float]:
        """How well it does on each training row. Lower is worse."""
        raise NotImplementedError

    def token_vectors(self) -> torch.Tensor:
        """A copy of each token's embedding, which training will not move."""
        return self.embedding.weight.detach()[: len(self.tokenizer)].float().clone()

    @contextmanager
    def embedded_as(self, change: Any, ids: torch.Tensor | None = None) -> Iterator[None]:
        """`change` maps word embeddings to others: in one pass, or in each that reads `ids`."""
        is_first = iter([True])  # A decoder may call the same module again, for the target.

        def hook(module: Any, given: Any, vectors: torch.Tensor) -> torch.Tensor:
            is_wanted = next(is_first, False) if ids is None else torch.equal(given[0], ids)
            # A float32 shift would promote bfloat16 vectors, which the next layer refuses.
            return change(vectors).to(vectors.dtype) if is_wanted else vectors

        with self.embedding.register_forward_hook(hook):
            yield


def reach_of(model: Any, tokenizer: Any) -> int:
    """What a `pipeline` reads. Only a table of positions sets a limit beyond the tokenizer's."""
    config, stated = model.config.get_text_config(), tokenizer.model_max_length
    positions = getattr(config, "max_position_embeddings", -1)
    is_relative = not getattr(config, "position_biased_input", True)  # DeBERTa
    is_rotary = hasattr(config, "rope_parameters")
    has_table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if positions > 0 and (has_table is not None or not (is_relative or is_rotary)):
        return window_of(model, tokenizer)
    return stated if stated < _UNSTATED else max(positions, _REACH_IF_UNSTATED)


def window_of(model: Any, tokenizer: Any) -> int:
    """The length that it was built for."""
    stated = tokenizer.model_max_length
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", -1)
    if positions < 1:
        return stated if stated < _UNSTATED else _WINDOW_IF_UNSTATED
    # RoBERTa's positions start after its padding index.
    embeddings = getattr(model.base_model, "embeddings", None)
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    return min(stated, positions if padding is None else positions - padding - 1)
