"""What counts as fooling the model on one row."""

from typing import NamedTuple

from inure.runtime.decision import Decision
from inure.runtime.scale import Logits


class Goal(NamedTuple):
    decision: Decision
    true_classes: tuple[int, ...]
    """The model is fooled once it raises none of them."""
    wanted_class: int | None = None
    """None stands for any other class."""

    def is_met(self, logits: Logits) -> bool:
        raised = self.decision.raised(logits)
        is_lost = not any(at in raised for at in self.true_classes)
        return is_lost and self.wanted_class in (None, *raised)

    def margin(self, logits: Logits) -> float:
        """How far the model is from being fooled. Searches bring it below zero."""
        if self.wanted_class is None:
            return max(self.decision.lead(logits, at) for at in self.true_classes)
        return -self.decision.lead(logits, self.wanted_class)
