"""Typos that spell another word, which a restorer has to leave alone.

Built against inure's own defence. "best" may become "bust", so it counts as a rewording and may
touch only a fifth of the words.
"""

from pydantic import Field

from inure.attacks.budget import BudgetSettings
from inure.attacks.greedy import GreedyAttack


class RealWordSettings(BudgetSettings):
    max_word_share: float | None = Field(0.2, gt=0, le=1)


class RealWord(GreedyAttack):
    settings_class = RealWordSettings
    family = "rewording"
    edits = ("real-word",)


ATTACK = RealWord
