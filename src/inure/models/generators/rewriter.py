"""The paper's generator: a sequence-to-sequence model that writes attacked copies of a text."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import regex
import torch
from pydantic import Field
from rapidfuzz.distance import LCSseq
from transformers import GenerationConfig

from inure.errors import InputError
from inure.folders import staged
from inure.models.compute.batching import batches_by_length
from inure.models.hub import pretrained, pretrained_tokenizer, save_parts, weights_fingerprint
from inure.models.replies.decoding import decode
from inure.processes import first_only
from inure.runtime.manifest import read_manifest, write_manifest
from inure.seeds import fingerprint, rng_for
from inure.settings import Settings

_WORD = regex.compile(r"\p{Han}|[^\s\p{Han}]{1,30}")
_NUMBERS = 2**40
"""More than any draw's number."""
_SENTENCE_ENDS = tuple(".!?。！？")


class SamplingSettings(Settings):
    temperature: float = Field(1.0, gt=0)
    top_k: int = Field(50, ge=1)
    redraws: int = Field(2, ge=0)


class Draw(NamedTuple):
    """One sample of one text. The same draw gives the same copy in any batch."""

    text: str
    number: int


class Rewriter:
    def __init__(self, name: str, device: torch.device) -> None:
        name = os.path.expanduser(name)  # noqa: PTH111 (it may be a hub name)
        if not pretrained("AutoConfig", name).is_encoder_decoder:
            raise InputError(
                f"{name} is not a sequence-to-sequence model. A generator starts from one such as "
                "facebook/bart-base, and `inure generator train` makes it."
            )
        self.name = name
        self.model = pretrained("AutoModelForSeq2SeqLM", name, dtype=torch.float32).to(device)
        self.tokenizer = pretrained_tokenizer(name)
        self.max_tokens = read_manifest(name).get("generator", {}).get("max_tokens", 0)
        self.low_precision = False
        # BART comes with rules for summaries, such as never to repeat three tokens.
        tokens = ("decoder_start_token_id", "bos_token_id", "eos_token_id", "pad_token_id")
        given = self.model.generation_config
        self.model.generation_config = GenerationConfig(**{k: getattr(given, k) for k in tokens})

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(weights_fingerprint(self.model), self.max_tokens)

    def length_of(self, text: str) -> int:
        return len(self.tokenizer(text, verbose=False)["input_ids"])

    @first_only
    def save(self, folder: Path, training: Mapping[str, Any]) -> None:
        with staged(folder) as staging:
            save_parts(staging, self.model, self.tokenizer)
            write_manifest(staging, {"generator": {"max_tokens": self.max_tokens}}, training)

    def rewrite(self, draws: Sequence[Draw], sampling: SamplingSettings) -> list[str]:
        """A text that comes back unchanged is drawn again, since no training pair was a copy."""
        copies = {draw: draw.text for draw in draws}
        for attempt in range(sampling.redraws + 1):
            unchanged = [draw for draw, copy in copies.items() if copy == draw.text]
            again = [Draw(text, number + attempt * _NUMBERS) for text, number in unchanged]
            copies.update(zip(unchanged, self._rewrite_once(again, sampling), strict=True))
        return [copies[draw] for draw in draws]

    def _rewrite_once(self, draws: Sequence[Draw], sampling: SamplingSettings) -> list[str]:
        """A text longer than those that it learnt from is rewritten passage by passage."""
        spans = {text: list(self.passages(text)) for text, _ in draws}
        parts = [Draw(text[a:b], number) for text, number in draws for a, b in spans[text]]
        written = iter(self._sample(parts, sampling))
        copies = []
        for text, _ in draws:
            copy, position = "", 0
            for start, end in spans[text]:
                copy += text[position:start] + (next(written) or text[start:end])
                position = end
            copies.append(copy + text[position:])
        return copies

    def passages(self, text: str) -> Iterator[tuple[int, int]]:
        """Stretches of at most `max_tokens`, cut at a sentence's end where one is near."""
        words = [match.span() for match in _WORD.finditer(text)]
        stack = [words] if words else []
        while stack:
            run = stack.pop()
            if len(run) == 1 or (
                len(run) <= self.max_tokens
                and self.length_of(text[run[0][0] : run[-1][1]]) <= self.max_tokens
            ):
                yield run[0][0], run[-1][1]
                continue
            middle = len(run) // 2
            near = range(max(middle // 2, 1), middle + middle // 2 + 1)
            stops = [at for at in near if text.endswith(_SENTENCE_ENDS, 0, run[at - 1][1])]
            cut = min(stops, key=lambda at: abs(at - middle), default=middle)
            stack += [run[cut:], run[:cut]]

    def _sample(self, draws: Sequence[Draw], sampling: SamplingSettings) -> list[str]:
        sources = [self.tokenizer(draw.text)["input_ids"] for draw in draws]
        copies = [""] * len(draws)
        self.model.eval()
        # Padding moves a sum's last bit, and bfloat16 would blow that up into another draw.
        lengths, pads = list(map(len, sources)), not self.low_precision
        for batch in batches_by_length(lengths, self.model.device, decodes=True, pads=pads):
            chance = [rng_for("rewrite", *draws[at]) for at in batch]
            limits = [2 * len(sources[at]) + 4 for at in batch]

            def choose(scores: torch.Tensor, rows: list[int], chance: Any = chance) -> torch.Tensor:
                return sample_tokens(scores, [chance[row].random() for row in rows], sampling)

            prompts = [sources[at] for at in batch]
            written = decode(self.model, prompts, limits, choose, low_precision=self.low_precision)
            for at, ids in zip(batch, written, strict=True):
                copies[at] = self.tokenizer.decode(
                    ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
                ).strip()
        return copies


def kept_share(text: str, copy: str) -> float:
    """The characters that both have in the same order, as a share of the longer one's."""
    return LCSseq.normalized_similarity(text, copy)


def sample_tokens(
    scores: torch.Tensor, chances: Sequence[float], sampling: SamplingSettings
) -> torch.Tensor:
    """For each row, the token at which the cumulative probability passes the row's chance.

    The likeliest token, mostly the text's own, keeps its probability, and the next ones share all
    the rest. Ordinary top-k would drop the long tail of edits, and so copy more than the pairs did.
    """
    best, tokens = (
        (scores / sampling.temperature).softmax(dim=-1).topk(min(sampling.top_k, scores.shape[1]))
    )
    first, others = best[:, :1], best[:, 1:]
    others = others * (1 - first) / others.sum(dim=1, keepdim=True).clamp_min(1e-30)
    cumulative = torch.cat([first, others], dim=1).cumsum(dim=1)
    passed = cumulative[:, :-1] <= cumulative.new_tensor(chances)[:, None]
    return tokens.gather(1, passed.sum(dim=1, keepdim=True))[:, 0]
