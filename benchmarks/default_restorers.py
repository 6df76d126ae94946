"""Rivals of the default method's restorer, which default_search.py compares."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
from default_trainings import safe_synonyms
from transformers import AutoModelForMaskedLM, AutoTokenizer

from inure.languages.english.dictionary import attested
from inure.languages.english.rules.restorer import EnglishRestorer
from inure.languages.english.typos import _words_one_typo_away
from inure.languages.english.words import find_words, is_negation
from inure.spans import Edit, Word, edit_texts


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
        seen = [one for one in safe_synonyms(word) if one in counts and attested().get(word, 0) < 4]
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


RESTORERS = {
    "names": EnglishRestorer,
    "synonyms": CommonSynonyms,
    "real-words": RealWords,
    "masked-lm": MaskedContext,
}
