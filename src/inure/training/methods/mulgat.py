"""Training on each text and on what a frozen, attack-trained generator makes of it (MulGAT).

From "Efficient Generative Adversarial Training for Language Models via Multi-task Feature
Transfer". The generator passes text, so the victim may have any vocabulary. inure's additions,
which `paper` turns off: each step takes the worst of several copies, by the victim's margin; each
word of that copy is read as a blend of what the generator might have written and of its
neighbours; and the embeddings are smoothed first.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import torch
from pydantic import Field

from inure import defaults
from inure.errors import InputError
from inure.models.classifier.model import Classifier
from inure.models.compute.inference import low_precision_on_cpu
from inure.models.cvgi.model import CvgiClassifier
from inure.models.generators.cache import cached_proposals, cached_rewrites
from inure.models.generators.near_words import NEAR_WORDS, ProposedWords
from inure.models.generators.rewriter import Draw, Rewriter, SamplingSettings, kept_share
from inure.models.generators.tokens import editable_tokens
from inure.models.network import Inputs, Network
from inure.progress import note
from inure.text.spans import Texts
from inure.training.base import SHIFT, Batch, Copy, Preparation, with_defaults
from inure.training.blend import BLEND, Swaps
from inure.training.smoothing import SMOOTHING, Smoothing

GENERATOR = "generator"
"""The subfolder of a generator that `harden` makes itself."""
_PAPER = {"samples": 1, "blend": 0.0, "smoothing": 0.0}


class MulgatSettings(SamplingSettings):
    generator: str | None = None
    samples: int = Field(2, ge=1)
    blend: float = Field(BLEND, ge=0, le=1)
    smoothing: float = Field(SMOOTHING, ge=0, lt=1)
    paper: bool = False
    drop_copies: bool = True
    min_kept: float = Field(0.5, ge=0, le=1)
    generator_start: str = defaults.GENERATOR
    generator_rows: int = Field(2000, ge=1)


class Mulgat(Smoothing):
    settings_class = MulgatSettings
    settings: MulgatSettings
    roles = ("copies",)

    def __init__(self, settings: MulgatSettings, victim: Network, texts: Sequence[Texts]) -> None:
        settings = with_defaults(settings, _PAPER) if settings.paper else settings
        super().__init__(settings, victim, texts)
        self._texts = list(dict.fromkeys(texts))
        self._generated: dict[Texts, list[Texts]] = {}
        self._shares: dict[str, float] = {}
        self._substitutes: ProposedWords | None = None
        if settings.generator:
            Rewriter.check_is_trained(settings.generator)
        self.record_edits([GENERATOR, *["synonym"] * bool(settings.blend)])

    def prepare(self, run: Preparation) -> None:
        settings, numbers = self.settings, range(self.settings.samples)
        name = settings.generator or str(run.folder / GENERATOR)
        # A draw does not depend on the run's seed, so that seeds and victims share the cache.
        read = {whole: self._read_part(whole) for whole in self._texts}
        draws = [
            Draw(segment, number) for row in read.values() for segment in row for number in numbers
        ]
        rewriter = Rewriter.trained(name, self.model.device)
        rewriter.low_precision = low_precision_on_cpu(rewriter.model)
        # CVGI's model puts a mixture of its own in the place of an embedding.
        if settings.blend and not isinstance(self.victim, CvgiClassifier):
            self._substitutes = self._proposed_by(rewriter, [draw.text for draw in draws])
        super().prepare(run)  # Only now: neighbours are those of the unsmoothed embeddings.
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
                f"The filters leave none of the texts that {name} wrote. Train it for longer, or "
                "change --set min_kept and drop_copies."
            )

    def _proposed_by(self, rewriter: Rewriter, texts: Sequence[str]) -> ProposedWords:
        victim, proposed = self.victim, cached_proposals(rewriter, list(dict.fromkeys(texts)))
        return ProposedWords(victim.tokenizer, victim.token_vectors(), NEAR_WORDS, proposed)

    def _read_part(self, texts: Texts) -> Texts:
        """Rewriting what lies beyond the model's window would take minutes for one long row."""
        victim = self.victim
        if not isinstance(victim, Classifier) or sum(map(len, texts)) < victim.text_window:
            return texts
        return tuple(text[:end] for text, end in zip(texts, victim.visible(texts), strict=True))

    def copies(self, batch: Batch) -> list[Copy]:
        written = {
            at: [batch.rng.choice(own)] if self.settings.paper else own
            for at, texts in enumerate(batch.texts)
            if (own := self._generated[texts])
        }
        if not written:
            return []
        rows = [batch.with_context(at, copy) for at, own in written.items() for copy in own]
        encodings, labels = iter(self.encode(rows)), batch.labels[list(written)]
        tries = [list(islice(encodings, len(own))) for own in written.values()]
        weight = len(written) / len(batch.texts)  # A generated row weighs as much as a clean one.
        inputs = self.victim.tensors(self.worst_of(tries, labels))
        return [Copy(self._blended(inputs, labels), labels, weight)]

    def _blended(self, inputs: Inputs, labels: torch.Tensor) -> Inputs:
        if not self._substitutes:
            return inputs
        ids, editable = inputs["input_ids"], editable_tokens(self.victim, inputs)
        if not editable.any():
            return inputs
        options = self._substitutes.options(ids, editable)
        swaps = Swaps(self.victim, inputs, labels, editable, options)
        return inputs | {SHIFT: swaps.shift(ids, self.settings.blend)}

    def log(self) -> dict[str, Any]:
        return dict(self._shares)


METHOD = Mulgat
