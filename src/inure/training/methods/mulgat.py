"""Training on each text and on what a frozen, attack-trained generator makes of it (MulGAT).

From "Efficient Generative Adversarial Training for Language Models via Multi-task Feature
Transfer". The generator passes text, so the victim may have any vocabulary. inure's default
generator is an edit model, where the paper has a sequence-to-sequence one. `paper` turns off the
other additions: the victim's gradient guides the edits, the words that stay are read as blends of
their near words, and the embeddings are smoothed first.
"""

from collections.abc import Sequence
from itertools import islice
from random import Random
from typing import Any

import torch
from pydantic import Field
from rapidfuzz.distance import Indel

from inure.errors import InputError
from inure.models.classifier.model import Classifier
from inure.models.compute.inference import low_precision_on_cpu
from inure.models.cvgi.model import CvgiClassifier
from inure.models.generators.cache import cached_rewrites
from inure.models.generators.edit_model import RATE, EditModel
from inure.models.generators.near_words import NEAR_WORDS, NearWords
from inure.models.generators.rewriter import Draw, Rewriter, SamplingSettings, kept_share
from inure.models.generators.saliency import Saliency
from inure.models.generators.stored import edit_model_in
from inure.models.generators.tokens import editable_tokens
from inure.models.network import Inputs, Network
from inure.progress import note
from inure.text.spans import Texts, edit_texts
from inure.training.base import SHIFT, Batch, Copy, Preparation, with_defaults
from inure.training.blend import BLEND, Swaps, embedding_gradients
from inure.training.smoothing import SMOOTHING, Smoothing

_PAPER = {"blend": 0.0, "smoothing": 0.0}


class MulgatSettings(SamplingSettings):
    generator: str | None = None
    samples: int = Field(1, ge=0)
    rate: float = Field(RATE, gt=0, le=1)
    blend: float = Field(BLEND, ge=0, le=1)
    smoothing: float = Field(SMOOTHING, ge=0, lt=1)
    paper: bool = False
    drop_copies: bool = True
    min_kept: float = Field(0.5, ge=0, le=1)


class Mulgat(Smoothing):
    settings_class = MulgatSettings
    settings: MulgatSettings
    roles = ("copies",)

    def __init__(self, settings: MulgatSettings, victim: Network, texts: Sequence[Texts]) -> None:
        settings = with_defaults(settings, _PAPER) if settings.paper else settings
        super().__init__(settings, victim, texts)
        self._texts = list(dict.fromkeys(texts))
        self._editor = edit_model_in(settings.generator) if settings.generator else EditModel.read()
        self._is_guided = bool(self._editor and settings.samples and not settings.paper)
        self._generated: dict[Texts, list[Texts]] = {}
        self._shares: dict[str, float] = {}
        self._near: NearWords | None = None
        if settings.samples:
            self.record_edits(["generator", *["typo", "homoglyph", "synonym"] * bool(self._editor)])
        if settings.blend:
            self.record_edits(["synonym"])

    def prepare(self, run: Preparation) -> None:
        settings, victim = self.settings, self.victim
        # CVGI's model puts a mixture of its own in the place of an embedding.
        if settings.blend and not isinstance(victim, CvgiClassifier):
            self._near = NearWords(victim.tokenizer, victim.token_vectors(), NEAR_WORDS)
        super().prepare(run)  # Only now: neighbours are those of the unsmoothed embeddings.
        if settings.generator and settings.samples and not self._editor:
            self._rewrite_all(Rewriter(settings.generator, self.model.device))

    def _rewrite_all(self, rewriter: Rewriter) -> None:
        settings, numbers = self.settings, range(self.settings.samples)
        # A draw does not depend on the run's seed, so that seeds and victims share the cache.
        read = {whole: self._read_part(whole) for whole in self._texts}
        draws = [
            Draw(segment, number) for row in read.values() for segment in row for number in numbers
        ]
        rewriter.low_precision = low_precision_on_cpu(rewriter.model)
        written = cached_rewrites(rewriter, draws, settings)
        copies = off_topic = 0
        for whole, row in read.items():
            kept = self._generated[whole] = []
            for other in (
                tuple(written[Draw(segment, number)] for segment in row) for number in numbers
            ):
                is_copy = other == row
                is_off_topic = min(map(kept_share, row, other)) < settings.min_kept
                copies, off_topic = copies + is_copy, off_topic + is_off_topic
                if not is_off_topic and not (is_copy and settings.drop_copies):
                    kept.append(other)
        total = len(self._texts) * settings.samples
        self._shares = {"copies": copies / total, "off_topic": off_topic / total}
        shares = copies / total, off_topic / total
        note("Of the generated texts, {:.0%} are copies and {:.0%} are off topic.".format(*shares))
        if not any(self._generated.values()):
            raise InputError(
                f"The filters leave none of the texts that {rewriter.name} wrote. Train it for "
                "longer, or change --set min_kept and drop_copies."
            )

    def _read_part(self, texts: Texts) -> Texts:
        """Rewriting what lies beyond the model's window would take minutes for one long row."""
        victim = self.victim
        if not isinstance(victim, Classifier) or sum(map(len, texts)) < victim.text_window:
            return texts
        return tuple(text[:end] for text, end in zip(texts, victim.visible(texts), strict=True))

    def copies(self, batch: Batch) -> list[Copy]:
        victim, clean = self.victim, self.clean(batch)
        ids, editable = clean["input_ids"], editable_tokens(victim, clean)
        gradients, shift = self._first_order(clean, editable, batch.labels)
        # One draw serves the batch, or every batch would be padded to the length of a distractor.
        written, distract = [], bool(self._editor and self._editor.distracts(batch.rng))
        for at, texts in enumerate(batch.texts):
            row = at * len(ids) // len(batch.texts)  # MVP has several rows for each text.
            saliency, read = None, editable[row]
            if gradients is not None and self._is_guided:
                saliency = Saliency(victim, texts, ids[row, read].tolist(), gradients[row, read])
            written.append(self._written(texts, batch.rng, saliency, distract) or [texts])
        rows = [batch.with_context(at, copy) for at, own in enumerate(written) for copy in own]
        encodings = iter(self.encode(rows))
        tries = [list(islice(encodings, len(own))) for own in written]
        inputs = victim.tensors(self.worst_of(tries, batch.labels))
        if shift is not None:
            inputs[SHIFT] = carried_over(shift, ids, inputs["input_ids"])
        return [Copy(inputs, batch.labels, 1.0)]

    def _first_order(
        self, clean: Inputs, editable: torch.Tensor, labels: torch.Tensor
    ) -> tuple[torch.Tensor | None, torch.Tensor | None]:
        """The gradients and the blend's shift, where needed, from one pass without dropout."""
        ids, was_training, gradients, shift = clean["input_ids"], self.model.training, None, None
        self.model.eval()
        if self._near and editable.any():
            swaps = Swaps(self.victim, clean, labels, editable, self._near.options(ids, editable))
            gradients, shift = swaps.gradients, swaps.shift(ids, self.settings.blend)
        elif self._is_guided:
            gradients = embedding_gradients(self.victim, clean, labels)
        self.model.train(was_training)
        return gradients, shift

    def _written(
        self, texts: Texts, rng: Random, saliency: Saliency | None, distract: bool
    ) -> list[Texts]:
        settings = self.settings
        if self._editor:
            copies = [
                edit_texts(texts, self._editor.edits(texts, rng, settings.rate, saliency, distract))
                for _ in range(settings.samples)
            ]
        else:
            copies = self._generated.get(texts, [])
        return [rng.choice(copies)] if copies and settings.paper else copies

    def log(self) -> dict[str, Any]:
        return dict(self._shares)


def carried_over(shift: torch.Tensor, old: torch.Tensor, new: torch.Tensor) -> torch.Tensor:
    """The shift of each token that the copies still have, at its new position."""
    moved = shift.new_zeros(*new.shape, shift.shape[-1])
    for row, tokens in enumerate(zip(old.tolist(), new.tolist(), strict=True)):
        for source, target, size in Indel.opcodes(*tokens).as_matching_blocks():
            moved[row, target : target + size] = shift[row, source : source + size]
    return moved


METHOD = Mulgat
