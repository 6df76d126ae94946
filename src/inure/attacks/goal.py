"""What counts as fooling the model on one row."""

from typing import NamedTuple

from inure.runtime.victim import Logits, margin


class Goal(NamedTuple):
    true_class: int
    wanted_class: int | None = None
    """None stands for any class but the true one."""

    def is_met(self, logits: Logits) -> bool:
        answer = int(logits.argmax())
        return answer != self.true_class and self.wanted_class in (None, answer)

    def margin(self, logits: Logits) -> float:
        """How far the model is from being fooled. Searches bring it below zero."""
        if self.wanted_class is None:
            return margin(logits, self.true_class)
        return -margin(logits, self.wanted_class)
