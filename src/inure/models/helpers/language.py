"""The pretrained helpers that word attacks consult: a masked LM and a sentence encoder."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import torch

from inure.errors import InputError
from inure.languages.english.dictionary import dictionary
from inure.models.compute.forward import logits_at
from inure.models.compute.inference import inference, low_precision_on_cpu
from inure.models.hub import pick_device, pretrained, pretrained_tokenizer, pretrained_with_head
from inure.models.network import window_of

_WINDOW, _CONTEXT_CHARACTERS = 128, 150
_MOST_PIECES, _PROPOSALS_FOR_A_PIECE = 4, 4
_COSINES_KEPT = 10_000


class _Helper:
    def __init__(self, model: Any, name: str, device: torch.device) -> None:
        self._model = model.to(device).eval()
        self._tokenizer = pretrained_tokenizer(name)
        self._window = min(_WINDOW, window_of(model, self._tokenizer))

    @cached_property
    def _whole_words(self) -> tuple[list[str], torch.Tensor]:
        """The English words that are a single token after a space, and those tokens."""
        listed = {token.lstrip("Ġ▁").lower() for token in self._tokenizer.get_vocab()}
        words = sorted(dictionary() & listed)
        tokens = self._tokenizer([f" {word}" for word in words], add_special_tokens=False)
        found = {
            word: ids[0]
            for word, ids in zip(words, tokens["input_ids"], strict=True)
            if len(ids) == 1 and ids[0] != self._tokenizer.unk_token_id
        }
        return list(found), torch.tensor(list(found.values()), device=self._model.device)

    def _inputs(self, texts: Sequence[str]) -> Any:
        return self._tokenizer(
            list(texts), padding=True, truncation=True, max_length=self._window, return_tensors="pt"
        ).to(self._model.device)

    def _best_words(self, scores: torch.Tensor, count: int) -> list[str]:
        words, _ = self._whole_words
        return [words[at] for at in scores.topk(min(count, len(words))).indices.tolist()]


class MaskedLanguageModel(_Helper):
    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(
            pretrained_with_head("AutoModelForMaskedLM", name, "masked-LM"), name, device
        )
        if self._tokenizer.mask_token is None:
            raise InputError(f"{name} has no mask token. Name a masked language model.")

    def fill(self, before: str, after: str, count: int) -> list[str]:
        """The likeliest whole words for the gap."""
        mask = self._tokenizer.mask_token
        before, after = before[-_CONTEXT_CHARACTERS:], after[:_CONTEXT_CHARACTERS]
        inputs = self._inputs([before.replace(mask, " ") + mask + after.replace(mask, " ")])
        is_gap = inputs["input_ids"][0] == self._tokenizer.mask_token_id
        if not is_gap.any():
            return []
        with inference(self._model, low_precision_on_cpu(self._model)):
            logits = logits_at(self._model, inputs, (0, is_gap))[0]
        return self._best_words(logits[self._whole_words[1]], count)

    def reread(self, before: str, word: str, after: str, count: int) -> list[str]:
        """The likeliest words for the place of `word`, which is not masked."""
        before = before[-_CONTEXT_CHARACTERS:]
        inputs = self._inputs([before + word + after[:_CONTEXT_CHARACTERS]])
        at = (inputs.char_to_token(len(before) + offset) for offset in range(len(word)))
        pieces = sorted(set(at) - {None})
        if not 0 < len(pieces) <= _MOST_PIECES:
            return []
        with inference(self._model, low_precision_on_cpu(self._model)):
            logits = logits_at(self._model, inputs, (0, pieces))
        if len(pieces) == 1:
            return self._best_words(logits[0, self._whole_words[1]], count)
        scores, ids = logits.topk(_PROPOSALS_FOR_A_PIECE)
        choices = map(zip, scores.tolist(), ids.tolist())
        ranked = sorted(product(*choices), key=lambda chosen: -sum(score for score, _ in chosen))
        joined = self._tokenizer.batch_decode([[id for _, id in chosen] for chosen in ranked])
        words = dict.fromkeys(text.strip().lower() for text in joined)
        return [other for other in words if other in dictionary()][:count]


class SentenceEncoder(_Helper):
    def __init__(self, name: str, device: torch.device) -> None:
        super().__init__(pretrained("AutoModel", name, dtype=torch.float32), name, device)
        self._cosines: dict[tuple[str, str], float] = {}

    def similarities(
        self, original: str, others: Sequence[str], *, low_precision: bool = False
    ) -> list[float]:
        """Rough ones may be off in the third decimal."""
        inputs = self._inputs([original, *others])
        with inference(self._model, low_precision and low_precision_on_cpu(self._model)):
            states = self._model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        pooled = torch.nn.functional.normalize(states.sum(dim=1), dim=-1)
        return (pooled[1:] @ pooled[0]).tolist()

    def cosines(self, original: str, others: Sequence[str]) -> list[float]:
        """As `similarities`, with a memory: an attack and its judge ask about the same texts."""
        known = self._cosines
        if len(known) > _COSINES_KEPT:
            known.clear()
        if new := [other for other in dict.fromkeys(others) if (original, other) not in known]:
            found = zip(new, self.similarities(original, new), strict=True)
            known.update({(original, other): cosine for other, cosine in found})
        return [known[original, other] for other in others]

    def is_one_token(self, word: str) -> bool:
        return len(self._tokenizer.tokenize(f" {word}")) == 1

    @torch.inference_mode()
    def neighbours(self, word: str, count: int) -> list[str]:
        """The words whose embeddings lie closest to the mean of this word's pieces."""
        ids = self._tokenizer(f" {word}", add_special_tokens=False)["input_ids"]
        if not ids:
            return []
        own = self._model.get_input_embeddings().weight[ids].mean(dim=0)
        return self._best_words(self._word_vectors @ own, count)

    @cached_property
    def _word_vectors(self) -> torch.Tensor:
        vectors = self._model.get_input_embeddings().weight[self._whole_words[1]]
        return torch.nn.functional.normalize(vectors, dim=-1)


@lru_cache(maxsize=2)
def masked_language_model(name: str, device: str | None) -> MaskedLanguageModel:
    return MaskedLanguageModel(name, pick_device(device))


@lru_cache(maxsize=2)
def sentence_encoder(name: str, device: str | None) -> SentenceEncoder:
    return SentenceEncoder(name, pick_device(device))
