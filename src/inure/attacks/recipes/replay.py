"""The file's own `adversarial` column, scored as it stands.

This is how attacks that people wrote, or that another tool recorded, enter an audit.
"""

from inure.attacks.base import Attack, Request, Search, Target
from inure.text.spans import edits_between


class Replay(Attack):
    family = "recorded"
    language = "any"
    keeps_own_rules = True

    def search(self, target: Target) -> Search:
        if target.row.adversarial:
            yield Request([edits_between(target.row.texts, target.row.adversarial, "recorded")])


ATTACK = Replay
