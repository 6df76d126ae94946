"""Rivals of the default method, which default_search.py compares."""

from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any

import torch
from torch.nn.functional import cross_entropy, kl_div
from transformers import AutoModelForMaskedLM, AutoTokenizer

from inure.attacks.meaning import polarity
from inure.edits.catalogue import EDITS, ENGLISH_EDITS, edits_of
from inure.edits.typos import _words_one_typo_away
from inure.english.dictionary import attested
from inure.english.thesaurus import opposites, synonyms
from inure.english.words import STOP_WORDS, find_words, is_negation
from inure.restoring.english import EnglishRestorer
from inure.spans import Edit, Edits, Texts, Word, edit_texts
from inure.training.base import Batch
from inure.training.methods.respell import Respell

_ROUNDS = 3


@cache
def _synonyms(word: str) -> list[str]:
    others = (one for one in synonyms().inflected(word) if one.isalpha() and not is_negation(one))
    fit = (one for one in others if polarity(one) * polarity(word) >= 0)
    return [] if is_negation(word) else sorted(set(fit) - opposites(word))


@cache
def _neutral_words() -> list[str]:
    common = (word for word, zipf in attested().items() if zipf > 4.5 and word.isalpha())
    return [word for word in common if not (polarity(word) or is_negation(word))]


def _padded(word: str, rng: Random) -> list[str]:
    return [" ".join([word, *rng.sample(_neutral_words(), rng.randint(1, 4))])]


def _reworded(word: str, rng: Random) -> list[str]:
    return rng.sample(_synonyms(word), min(len(_synonyms(word)), 4))


for catalogue in (EDITS, ENGLISH_EDITS):
    catalogue.update(synonym=_reworded, padded=_padded)


class Consistent(Respell):
    """Also penalises a copy's answer for differing from the clean one (TRADES)."""

    def loss(self, batch: Batch) -> torch.Tensor:
        (copy,) = self.copies(batch)
        clean, edited = self.victim.forward(self.clean(batch)), self.victim.forward(copy.inputs)
        logs = edited.log_softmax(-1), clean.log_softmax(-1)
        gap = kl_div(*logs, reduction="batchmean", log_target=True)
        task = self.clean_weight * cross_entropy(clean, batch.labels)
        return task + copy.weight * cross_entropy(edited, batch.labels) + gap


class Searching(Respell):
    """A greedy attack in the loop: in each round, the worst of `tries` edits of one more word."""

    def _worst_copies(self, batch: Batch) -> list[Any]:
        victim, labels = self.victim, batch.labels.tolist()
        kept: list[Edits] = [() for _ in labels]
        victim.model.eval()
        for _ in range(_ROUNDS):
            tried = [
                (row, (*kept[row], edit))
                for row, texts in enumerate(batch.texts)
                for edit in self._next_edits(texts, kept[row], batch.rng)
            ]
            encodings = victim.encode([edit_texts(batch.texts[row], own) for row, own in tried])
            margins = victim.margins(encodings, [labels[row] for row, _ in tried])
            for _, (row, edits) in sorted(zip(margins, tried, strict=True), reverse=True):
                kept[row] = edits
        victim.model.train()
        return victim.encode(list(map(edit_texts, batch.texts, kept)))

    def _next_edits(self, texts: Texts, kept: Edits, rng: Random) -> list[Edit]:
        words, taken = find_words(texts), {edit.start for edit in kept}
        if len(kept) >= self.settings.rate * len(words):
            return []
        free = [word for word in words if word.start not in taken and word.text not in STOP_WORDS]
        options = [edit for word in free for edit in edits_of(word, self.settings.edits, rng)]
        return rng.sample(options, min(len(options), self.settings.tries))


class WordByWord(EnglishRestorer):
    """Also reconsiders the words that the restorer leaves alone."""

    def edits(self, text: str) -> list[Edit]:
        found = super().edits(text)
        words = find_words((text,))
        free = [w for w in words if not any(e.start < w.end and w.start < e.end for e in found)]
        return sorted([*found, *self._more(free)])

    def _more(self, words: list[Word]) -> Iterator[Edit]:
        texts = ["", *(word.text.lower() for word in words), ""]
        for word, before, own, after in zip(words, texts, texts[1:], texts[2:], strict=False):
            is_open = own not in self._lexicon.words and not is_negation(own)
            if is_open and (new := self._meant(own, before, after)) != own:
                yield Edit(word.start, word.end, new, "typo")

    def _meant(self, word: str, before: str, after: str) -> str:
        raise NotImplementedError


class CommonSynonyms(WordByWord):
    """A rare word that training never saw becomes its commonest synonym in the task."""

    def _meant(self, word: str, before: str, after: str) -> str:
        counts = self._lexicon.words
        seen = [one for one in _synonyms(word) if one in counts and attested().get(word, 0) < 4]
        return max(seen, key=counts.__getitem__, default=word)


class RealWords(WordByWord):
    """A word that training never saw may be a typo of one that fits its neighbours far better."""

    def _meant(self, word: str, before: str, after: str) -> str:
        lexicon = self._lexicon

        def likelihood(one: str) -> float:
            fit = lexicon.attraction(before, one) + lexicon.attraction(one, after)
            return lexicon.frequency(one) + 0.7 * fit - 2.5 * (one != word)

        near = [one for one in _words_one_typo_away(word) if one in lexicon.words]
        return max([word, *near], key=likelihood) if len(word) > 2 else word


class MaskedContext(EnglishRestorer):
    """A masked language model chooses among a typo's readings, in place of the word pairs."""

    def edits(self, text: str) -> list[Edit]:
        found = super().edits(text)
        return [self._chosen(text, edit, found) if edit.kind == "typo" else edit for edit in found]

    def _chosen(self, text: str, edit: Edit, found: list[Edit]) -> Edit:
        vocabulary = _language_model()[2]
        readings = self._readings(text[edit.start : edit.end].lower())
        readings = [one for one in readings if one.word in vocabulary]
        if len(readings) < 2 or edit.replacement not in vocabulary:
            return edit
        masked = tuple(one._replace(replacement="[MASK]") if one == edit else one for one in found)
        before, _, after = edit_texts((text,), masked)[0].partition("[MASK]")
        around = " ".join([*before.split()[-4:], "[MASK]", *after.split()[:4]])
        state, head = _masked_state(around), _language_model()[0].vocab_projector
        ids = [vocabulary[one.word] for one in readings]
        fits = ((head.weight[ids] @ state + head.bias[ids]) / 2.303).tolist()
        scores = [
            (fit + self._lexicon.frequency(one.word)) / 2 - one.cost
            for fit, one in zip(fits, readings, strict=True)
        ]
        return edit._replace(replacement=readings[scores.index(max(scores))].word)


@cache
def _language_model() -> tuple[Any, Any, dict[str, int]]:
    name = "distilbert/distilbert-base-uncased"
    model, tokenizer = (
        AutoModelForMaskedLM.from_pretrained(name),
        AutoTokenizer.from_pretrained(name),
    )
    return model.requires_grad_(False), tokenizer, tokenizer.get_vocab()


@cache
def _masked_state(text: str) -> torch.Tensor:
    model, tokenizer, _ = _language_model()
    ids = tokenizer(text, return_tensors="pt")["input_ids"]
    state = model.distilbert(ids).last_hidden_state[ids == tokenizer.mask_token_id][0]
    return model.vocab_layer_norm(model.activation(model.vocab_transform(state)))


_MIXED = {"edits": "typo,synonym,padded"}
TRAININGS: dict[str, tuple[Any, dict[str, object]]] = {
    "plain": ("plain", {}),
    "respell": ("respell", {"doubt_names": False}),
    "restorer-alone": ("respell", {"tries": 0}),
    "mixed-edits": ("respell", _MIXED),
    "consistent": (Consistent, _MIXED),
    "searching": (Searching, _MIXED),
    "with-freelb": ("respell+freelb", {}),
    "with-mulgat": ("respell+mulgat", {}),
    "with-ungat": ("respell+ungat", {}),
}
RESTORERS = {
    "names": EnglishRestorer,
    "synonyms": CommonSynonyms,
    "real-words": RealWords,
    "masked-lm": MaskedContext,
}
