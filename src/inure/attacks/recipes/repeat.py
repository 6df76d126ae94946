"""Letters held down, as in freeee.

Greedy, on every word but stop words.
"""

from inure.attacks.greedy import GreedyAttack


class Repeat(GreedyAttack):
    edits = ("repeat",)


ATTACK = Repeat
