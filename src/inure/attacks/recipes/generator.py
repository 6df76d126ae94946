"""Texts sampled from a generator of `inure generator train`, fewest changes first.

It asks the model nothing but whether each one works. Nothing checks that the meaning is kept.
"""

from pydantic import Field

from inure.attacks.base import Attack, Request, Search, Target
from inure.attacks.budget import BudgetSettings
from inure.errors import InputError
from inure.models.generators.rewriter import Draw, SamplingSettings, kept_share
from inure.models.generators.stored import writer
from inure.text.spans import Edits, edit_texts, edits_between


class GeneratorSettings(BudgetSettings, SamplingSettings):
    generator: str | None = None
    draws: int = Field(16, ge=1)
    min_kept: float = Field(0.5, ge=0, le=1)


class Generated(Attack):
    settings_class = GeneratorSettings
    settings: GeneratorSettings
    keeps_own_rules = True
    family = "rewording"
    language = "any"
    edits = ("generator",)

    def __init__(self, settings: GeneratorSettings, device: str | None) -> None:
        super().__init__(settings, device)
        if not settings.generator:
            raise InputError(
                "The attack generator needs a folder of `inure generator train`: "
                "--set generator=DIR."
            )
        self._write = writer(settings.generator, device, settings)

    def search(self, target: Target) -> Search:
        texts, settings = target.row.texts, self.settings
        budget = target.budget
        seen = tuple(text[:end] for text, end in zip(texts, target.visible, strict=True))
        # Training takes the lowest numbers, so these are never texts that the model has seen.
        numbers = [2**32 + target.rng.getrandbits(32) for _ in range(settings.draws)]
        written = self._write([Draw(text, number) for number in numbers for text in seen])
        kept: dict[Edits, float] = {}
        for at in range(0, len(written), len(seen)):
            edits = tuple(
                edit
                for edit in edits_between(seen, tuple(written[at : at + len(seen)]), "generator")
                if budget.is_open(edit.start, edit.end, edit.segment)
            )
            share = min(map(kept_share, texts, edit_texts(texts, edits)))
            if edits and share >= settings.min_kept and budget.allows(edits):
                kept[edits] = share
        if kept:
            yield Request(sorted(kept, key=kept.__getitem__, reverse=True))


ATTACK = Generated
