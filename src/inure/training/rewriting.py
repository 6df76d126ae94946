"""Training MulGAT's generator: a sequence-to-sequence model learns to attack a clean text."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from time import monotonic
from typing import Any

import torch

from inure.data.pairs import Pair, level_of
from inure.errors import InputError
from inure.models.folder import is_saved
from inure.models.generators.rewriter import Rewriter
from inure.progress import note
from inure.text.escaping import counted
from inure.text.spans import differences, edit_text
from inure.training.base import Batch, Objective, with_defaults
from inure.training.loop import batches_of_like_length, discard_checkpoints, train
from inure.training.settings import RewritingSettings, TrainerSettings

# The paper's rate of 1e-3 goes with its batches of 512.
_TRAINER_DEFAULTS = {"batch_size": 16, "learning_rate": 1e-4}


class Rewriting(Objective):
    settings_class = RewritingSettings

    def __init__(
        self,
        settings: RewritingSettings,
        rewriter: Rewriter,
        pairs: Iterable[Pair],
        trainer: TrainerSettings,
    ) -> None:
        self.settings, self.rewriter = settings, rewriter
        rewriter.max_tokens = settings.max_tokens
        self.pairs = self._usable(pairs)
        width = rewriter.model.config.get_text_config().hidden_size
        self.trainer = with_defaults(trainer, _TRAINER_DEFAULTS).resolved(len(self.pairs), width)

    @property
    def model(self) -> Any:
        return self.rewriter.model

    def loss(self, batch: Batch) -> torch.Tensor:
        clean, attacked = zip(*batch.texts, strict=True)
        tokenizer, options = self.rewriter.tokenizer, {"padding": True, "return_tensors": "pt"}
        inputs = tokenizer(list(clean), **options).to(self.model.device)
        targets = tokenizer(text_target=list(attacked), **options).to(self.model.device)
        labels = targets["input_ids"].masked_fill(targets["attention_mask"] == 0, -100)
        mask = inputs["attention_mask"]
        return self.model(input_ids=inputs["input_ids"], attention_mask=mask, labels=labels).loss

    def run(self, folder: Path, seed: int) -> None:
        """A resumed run skips a generator that is already there."""
        if not is_saved(folder):
            folder.mkdir(exist_ok=True)
            started = monotonic()
            batches = [
                {"texts": [self.pairs[at] for at in batch], "labels": []}
                for batch in batches_of_like_length(self.pairs, self.trainer.batch_size, seed)
            ]
            train(self, batches, self.trainer, folder, seed, "Training the generator")
            record = {
                "from": self.rewriter.name,
                "settings": self.settings.model_dump() | self.trainer.model_dump(),
                "rows": len(self.pairs),
                "seed": seed,
                "seconds": round(monotonic() - started, 1),
            }
            self.rewriter.save(folder, record)
        discard_checkpoints(folder)

    def _windows(self, pair: Pair) -> Iterator[Pair]:
        """A long pair's edited passages, cut as the generator will later cut what it rewrites."""
        clean, attacked = pair
        if self.rewriter.length_of(clean) <= self.settings.max_tokens:
            yield pair
            return
        edits = list(differences(clean, attacked, "recorded"))
        for start, end in self.rewriter.passages(clean):
            own = [edit for edit in edits if edit.start <= end and start <= edit.end]
            if own and all(start <= edit.start and edit.end <= end for edit in own):
                yield clean[start:end], edit_text(clean[:end], own)[start:]

    def _usable(self, pairs: Iterable[Pair]) -> list[Pair]:
        settings, kept = self.settings, []
        left_out: Counter[str] = Counter()
        if settings.windows:
            pairs = (window for pair in pairs for window in self._windows(pair))
        for pair in dict.fromkeys(pairs):
            clean, attacked = map(self.rewriter.length_of, pair)
            if clean > settings.max_tokens or attacked > 2 * settings.max_tokens:
                left_out[f"longer than max_tokens={settings.max_tokens}"] += 1
            elif settings.level not in ("all", level_of(pair)):
                left_out[f"not at level={settings.level}"] += 1
            else:
                kept.append(pair)
        for reason, count in left_out.items():
            note(f"Leaving out {counted(count, 'pair')}: {reason}.")
        if not kept:
            raise InputError("No pair is left in which an attack changed the text.")
        return kept
