"""Rivals of the default method's training, which default_search.py compares."""

import math
from functools import cache
from itertools import pairwise
from random import Random
from typing import Any

import torch
from torch.nn.functional import cross_entropy, kl_div

from inure.languages.edits import EDITS, ENGLISH_EDITS
from inure.languages.english.dictionary import attested
from inure.languages.english.sense import polarity
from inure.languages.english.thesaurus import opposites, synonyms
from inure.languages.english.words import STOP_WORDS, is_negation
from inure.models.classifier.model import Encoding
from inure.training.base import Batch, Copy
from inure.training.methods.respell import Respell


@cache
def safe_synonyms(word: str) -> list[str]:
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
    return rng.sample(safe_synonyms(word), min(len(safe_synonyms(word)), 4))


for catalogue in (EDITS, ENGLISH_EDITS):
    catalogue.update(reworded=_reworded, padded=_padded)


class Consistent(Respell):
    """Also penalises a copy's answer for differing from the clean one (TRADES)."""

    def loss(self, batch: Batch) -> torch.Tensor:
        (copy,) = self.copies(batch)
        clean, edited = self.victim.forward(self.clean(batch)), self.victim.forward(copy.inputs)
        logs = edited.log_softmax(-1), clean.log_softmax(-1)
        gap = kl_div(*logs, reduction="batchmean", log_target=True)
        task = self.clean_weight * cross_entropy(clean, batch.labels)
        return task + copy.weight * cross_entropy(edited, batch.labels) + gap


class Guided(Respell):
    """One more copy of each row: reworded as the gradient advises (after FGPM, Wang et al. 2021),
    or padded with the neutral words that the model now takes for the other class."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.clean_weight = 0.45
        self._pieces = cache(lambda text: tuple(self.victim.tokenizer(text)["input_ids"][1:-1]))

    def begin_step(self, step: int, steps: int) -> None:
        if step % 10 == 0:
            pool = [word for word in _neutral_words() if word not in STOP_WORDS][:500]
            self.victim.model.eval()
            margins = self.victim.margins(self.victim.encode([(w,) for w in pool]), [0] * 500)
            self.victim.model.train()
            ranked = [word for _, word in sorted(zip(margins, pool, strict=True))]
            self._misleading = ranked[:16], ranked[-16:]

    def copies(self, batch: Batch) -> list[Copy]:
        encodings = self.victim.encode(batch.texts)
        rows = zip(encodings, self._gradients(encodings, batch), batch.labels.tolist(), strict=True)
        edited = [
            self._padded(one.ids, label, batch.rng)
            if batch.rng.random() < 0.4
            else self._reworded(one.ids, gradient, batch.rng)
            for one, gradient, label in rows
        ]
        inputs = self.victim.tensors([Encoding(ids) for ids in edited])
        return [*super().copies(batch), Copy(inputs, batch.labels, 0.4)]

    def _gradients(self, encodings: list[Encoding], batch: Batch) -> torch.Tensor:
        victim, inputs = self.victim, self.victim.tensors(encodings)
        vectors = victim.embedding(inputs["input_ids"]).detach().requires_grad_()
        victim.model.eval()
        with victim.embedded_as(lambda _: vectors):
            loss = victim.loss(inputs, batch.labels)
        victim.model.train()
        return torch.autograd.grad(loss, vectors)[0]

    def _padded(self, ids: tuple[int, ...], label: int, rng: Random) -> tuple[int, ...]:
        words = rng.sample(self._misleading[label], rng.randint(1, min(len(ids) - 2, 8) or 1))
        at = rng.choice([1, len(ids) - 1])
        return ids[:at] + self._pieces(" ".join(words)) + ids[at:]

    def _reworded(
        self, ids: tuple[int, ...], gradient: torch.Tensor, rng: Random
    ) -> tuple[int, ...]:
        table = self.victim.embedding.weight.detach()
        tokens, swaps = self.victim.tokenizer.convert_ids_to_tokens(list(ids)), []
        for at, (token, following) in enumerate(pairwise(tokens)):
            if token.isalpha() and token not in STOP_WORDS and not following.startswith("##"):
                if not (options := [self._pieces(word) for word in safe_synonyms(token)]):
                    continue
                options = rng.sample(options, min(len(options), 12))
                vectors = torch.stack([table[list(pieces)].mean(0) for pieces in options])
                gain, best = ((vectors - table[ids[at]]) @ gradient[at]).max(0)
                swaps.append((float(gain), at, options[int(best)]))
        most = math.ceil(self.settings.rate * (len(ids) - 2))
        new = {at: pieces for gain, at, pieces in sorted(swaps, reverse=True)[:most] if gain > 0}
        return tuple(piece for at, own in enumerate(ids) for piece in new.get(at, (own,)))


class Agreeing(Guided):
    """The copies get no label, and are pulled towards the clean answer ever more strongly."""

    def loss(self, batch: Batch) -> torch.Tensor:
        clean = self.victim.forward(self.clean(batch))
        total = cross_entropy(clean, batch.labels)
        for copy in self.copies(batch):
            logs = self.victim.forward(copy.inputs).log_softmax(-1), clean.log_softmax(-1)
            gap = kl_div(*logs, reduction="batchmean", log_target=True)
            total = total + self._pull * copy.weight * gap
        return total

    def begin_step(self, step: int, steps: int) -> None:
        super().begin_step(step, steps)
        self._pull = 6 * min(3 * step / steps, 1)


_MIXED = {"edits": "typo,reworded,padded"}
TRAININGS: dict[str, tuple[Any, dict[str, object]]] = {
    "plain": ("plain", {}),
    "respell": ("respell", {"doubt_names": False}),
    "synonym-edits": ("respell", {"edits": "typo,synonym"}),
    "consistent": (Consistent, _MIXED),
    "guided": (Guided, {"tries": 1, "weight": 0.15}),
    "agreeing": (Agreeing, {"tries": 1, "weight": 0.15}),
    "with-freelb": ("respell+freelb", {}),
    "with-mulgat": ("respell+mulgat", {}),
    "with-ungat": ("respell+ungat", {}),
}
