"""A causal language model as a classifier: which label's words are likeliest after a prompt."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch

from inure.errors import InputError, quoted
from inure.languages.chinese.script import is_han
from inure.models.compute.batching import batches_by_length
from inure.models.compute.forward import logits_at
from inure.models.compute.inference import allows_low_precision, inference
from inure.models.compute.onednn import weights_kept_packed
from inure.models.hub import weights_fingerprint
from inure.runtime.decision import Decision
from inure.runtime.scale import Logits
from inure.runtime.threads import torch_alone
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.text.spans import TEXT_FIELDS, Texts

_SLOT = re.compile(r"\{(text|text_pair)\}")
_SLACK = 4  # A text may be tokenised a little differently beside the prompt than alone.
_LONGEST_WINDOW = 4096

Ids = tuple[int, ...]


def check_prompt(prompt: str, segment_texts: int) -> None:
    wanted = TEXT_FIELDS[:segment_texts]
    if sorted(_SLOT.findall(prompt)) != list(wanted):
        slots = " and ".join(f"{{{field}}}" for field in wanted)
        raise InputError(
            f"--prompt must hold {slots} once, and no other slot, as in "
            "'Review: {text} Sentiment:'."
        )


class PromptedVictim(Victim):
    decision = Decision()

    def __init__(
        self, name: str, model: Any, tokenizer: Any, prompt: str, classes: Sequence[str]
    ) -> None:
        self.name, self.classes = name, list(classes)
        self.on_gpu = model.device.type == "cuda"
        self._model, self._tokenizer = model.eval(), tokenizer
        # A space belongs to the word after it, or the model would meet tokens that it never saw.
        self._prompt = prompt.rstrip(" ")
        is_joined = self._prompt[-1].isspace()
        words = [word if is_joined or is_han(word[0]) else f" {word}" for word in classes]
        answers = tokenizer(words, add_special_tokens=False)["input_ids"]
        if len(set(map(tuple, answers))) < max(len(answers), 2):
            raise InputError(
                f"A prompt needs two or more label words that the model can tell apart, not "
                f"{quoted(classes)}. Name them with --label-map LABEL=WORD."
            )
        self._answers_after: defaultdict[Ids, dict[int, list[int]]] = defaultdict(dict)
        for at, answer in enumerate(answers):
            self._answers_after[tuple(answer[:-1])][at] = answer
        config = model.config.get_text_config()
        window = min(getattr(config, "max_position_embeddings", 1024), _LONGEST_WINDOW)
        frame = len(tokenizer(_SLOT.sub("", self._prompt))["input_ids"])
        self._room = window - frame - max(map(len, answers)) - _SLACK
        if self._room < 2:
            raise InputError(f"--prompt leaves no room for a text in {name}'s {window} tokens.")

    def fingerprint(self) -> str:
        return fingerprint(weights_fingerprint(self._model), self._prompt, self.classes)

    def searches_in_low_precision(self) -> bool:
        return self.on_gpu and allows_low_precision()

    def under_audit(self, seed: int) -> AbstractContextManager[None]:
        return weights_kept_packed()

    @torch_alone()
    def visible(self, texts: Texts) -> tuple[int, ...]:
        """A long text loses its end. The prompt is never cut."""
        if sum(len(text.encode()) for text in texts) <= self._room:
            return tuple(map(len, texts))
        offsets = self._tokenizer(
            list(texts), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"]
        shorter = min(map(len, offsets)) if len(texts) == 2 else 0
        room = max(self._room // len(texts), self._room - shorter)
        pairs = zip(texts, offsets, strict=True)
        return tuple(len(text) if len(own) <= room else own[room][0] for text, own in pairs)

    @torch_alone()
    def encode(self, inputs: Sequence[Texts]) -> list[Ids]:
        prompts = list(map(self._filled, inputs))
        return list(map(tuple, self._tokenizer(prompts)["input_ids"])) if prompts else []

    @torch_alone()
    def logits(self, encodings: Sequence[Ids], low_precision: bool = False) -> Logits:
        """The log-probability of each label's words. One-token labels share a pass."""
        logits = np.empty((len(encodings), len(self.classes)))
        with inference(self._model, low_precision):
            for batch in batches_by_length(list(map(len, encodings)), self._model.device):
                for start, answers in self._answers_after.items():
                    scores = self._next_tokens([encodings[at] for at in batch], start)
                    for column, answer in answers.items():
                        own = scores[:, range(len(answer)), answer].sum(dim=1)
                        logits[batch, column] = own.cpu().numpy()
        return logits

    def _filled(self, texts: Texts) -> str:
        cut = [text[:end] for text, end in zip(texts, self.visible(texts), strict=True)]
        return _SLOT.sub(lambda slot: cut[TEXT_FIELDS.index(slot[1])], self._prompt)

    def _next_tokens(self, prompts: Sequence[Ids], start: Ids) -> torch.Tensor:
        """Log-probabilities by row, by step into the answer, and by token."""
        device = self._model.device
        rows = [torch.tensor(prompt + start) for prompt in prompts]
        # No mask is needed: in a causal model, nothing sees the padding that follows it.
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(device)
        ends = torch.tensor([len(prompt) - 1 for prompt in prompts], device=device)
        where = (
            torch.arange(len(rows), device=device)[:, None],
            ends[:, None] + torch.arange(len(start) + 1, device=device),
        )
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        return logits_at(self._model, inputs, where).float().log_softmax(-1)
