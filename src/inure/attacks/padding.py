"""What the attacks share that add words and change none."""

from collections.abc import Generator, Sequence
from typing import ClassVar, NamedTuple

from inure.attacks.base import Attack, Request, Target
from inure.attacks.budget import Budget, BudgetSettings
from inure.settings import Settings
from inure.text.spans import Edit, Edits


class Place(NamedTuple):
    segment: int
    at: int

    def padded(self, pieces: Sequence[str]) -> Edits:
        added = " ".join(pieces)
        spaced = f" {added}" if self.at else f"{added} "
        return (Edit(self.at, self.at, spaced, "padding", self.segment),)


class PaddingAttack(Attack):
    settings_class: ClassVar[type[Settings]] = BudgetSettings
    settings: BudgetSettings
    family = "padding"
    language = "any"

    def places(self, target: Target) -> list[Place]:
        """The start of each text, and its end where the model reads that far."""
        texts = target.row.texts
        ends = [Place(segment, len(text)) for segment, text in enumerate(texts)]
        read = [end for end in ends if end.at <= target.visible[end.segment]]
        return read + [Place(segment, 0) for segment in range(len(texts))]


def best_addition(
    kept: Sequence[str], pieces: Sequence[str], places: Sequence[Place], budget: Budget
) -> Generator[Request, list[float], tuple[Place, str] | None]:
    """The place and the next piece that lower the margin most, if the budget allows any."""
    tried = {place.padded([*kept, piece]): (place, piece) for place in places for piece in pieces}
    if not (candidates := budget.allowed(tried)):
        return None
    margins = yield Request(candidates)
    return tried[candidates[margins.index(min(margins))]]
