"""A masked language model that judges single characters, for the Chinese restorer and CVGI."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from inure.errors import InputError
from inure.languages.chinese.evidence import UNKNOWN, Answers, Question
from inure.languages.chinese.script import is_han
from inure.models.compute.batching import batches_by_length
from inure.models.compute.forward import logits_at, side_inputs
from inure.models.compute.inference import inference
from inure.models.hub import pretrained_tokenizer, pretrained_with_head
from inure.models.network import Network

DEFAULT = "google-bert/bert-base-chinese"

_WINDOW, _OVERLAP = 126, 16


def is_masked_lm(config: Any) -> bool:
    return any(name.endswith(("MaskedLM", "PreTraining")) for name in config.architectures or ())


def has_chinese_tokens(tokenizer: Any) -> bool:
    return any(map(is_han, tokenizer.get_vocab()))


class CharacterModel:
    def __init__(self, model: Any, tokenizer: Any, name: str) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.name = name
        self.token_of = lru_cache(maxsize=50_000)(self._token_of)

    @classmethod
    def load(cls, name: str, device: torch.device) -> "CharacterModel":
        model = pretrained_with_head("AutoModelForMaskedLM", name, "masked-LM")
        tokenizer = pretrained_tokenizer(name)
        needed = (tokenizer.mask_token_id, tokenizer.cls_token_id, tokenizer.sep_token_id)
        if None in needed or not has_chinese_tokens(tokenizer):
            raise InputError(
                f"{name} is not a masked language model with a token for each Chinese character. "
                f"Name one such as {DEFAULT}."
            )
        return cls(model.to(device), tokenizer, name)

    @classmethod
    def for_classifier(cls, classifier: Network, name: str | None) -> "CharacterModel":
        """The named model; else the classifier's own, if it began as one; else the default."""
        is_own = is_masked_lm(classifier.model.config) and has_chinese_tokens(classifier.tokenizer)
        return cls.load(name or (classifier.name if is_own else DEFAULT), classifier.model.device)

    def knows(self, character: str) -> bool:
        return self.token_of(character) != self.tokenizer.unk_token_id

    def answer(self, questions: Sequence[Question]) -> list[Answers]:
        answers: list[Answers] = [{} for _ in questions]
        windows = [
            (number, start, pieces, asked)
            for number, question in enumerate(questions)
            for start, pieces, asked in self._windows(question)
        ]
        lengths = [len(pieces) + 2 for _, _, pieces, _ in windows]
        for batch in batches_by_length(lengths, self.model.device):
            chosen = [windows[at] for at in batch]
            inputs = self.tensors([pieces for _, _, pieces, _ in chosen])
            places = [
                (row, at - start + 1, number, at)
                for row, (number, start, _, asked) in enumerate(chosen)
                for at in asked
            ]
            where = torch.tensor([place[:2] for place in places], device=self.model.device).unbind(
                1
            )
            with inference(self.model):
                logits = logits_at(self.model, inputs, where).float()
            for scores, (*_, number, at) in zip(
                logits.log_softmax(-1).cpu().numpy(), places, strict=True
            ):
                ids = np.array([self.token_of(one) for one in questions[number].asked[at]])
                answers[number][at] = np.where(
                    ids == self.tokenizer.unk_token_id, UNKNOWN, scores[ids]
                )
        return answers

    def tensors(self, rows: Sequence[Sequence[str | None]]) -> dict[str, torch.Tensor]:
        tokenizer = self.tokenizer
        ids = torch.full((len(rows), max(map(len, rows)) + 2), tokenizer.pad_token_id)
        mask = torch.zeros_like(ids)
        for at, pieces in enumerate(rows):
            own = [tokenizer.cls_token_id, *map(self.token_of, pieces), tokenizer.sep_token_id]
            ids[at, : len(own)], mask[at, : len(own)] = torch.tensor(own), 1
        inputs = {"input_ids": ids, "attention_mask": mask, **side_inputs(tokenizer, ids)}
        return {key: tensor.to(self.model.device) for key, tensor in inputs.items()}

    @property
    def window(self) -> int:
        """How many pieces it reads at once."""
        return min(_WINDOW, self.model.config.max_position_embeddings - 4)

    def _token_of(self, piece: str | None) -> int:
        """One token a piece: of a Latin word or a number, its first is context enough."""
        if piece is None:
            return self.tokenizer.mask_token_id
        tokens = self.tokenizer.tokenize(piece.lower()[:20])
        ids = self.tokenizer.convert_tokens_to_ids([one for one in tokens if one != "▁"])
        return ids[0] if ids else self.tokenizer.unk_token_id

    def _windows(self, question: Question) -> Iterator[tuple[int, Sequence[str | None], list[int]]]:
        """Each place is judged in one window, with context on both of its sides."""
        size = self.window
        margin = 0 if len(question.pieces) <= size else min(_OVERLAP, size // 4)
        for first in range(0, len(question.pieces), size - 2 * margin):
            own = range(first, first + size - 2 * margin)
            if asked := [at for at in own if at in question.asked]:
                start = max(first - margin, 0)
                yield start, question.pieces[start : start + size], asked
