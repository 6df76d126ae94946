"""A random typo in each word that matters most (Gao et al. 2018).

Needs scores. As in TextAttack, the whole text may move by a Levenshtein distance of 30.
"""

from pydantic import Field

from inure.attacks.budget import BudgetSettings
from inure.attacks.greedy import GreedyAttack


class DeepWordBugSettings(BudgetSettings):
    max_distance: int | None = Field(30, ge=1)


class DeepWordBug(GreedyAttack):
    keeps_own_rules = True
    settings_class = DeepWordBugSettings
    edits = ("typo",)


ATTACK = DeepWordBug
