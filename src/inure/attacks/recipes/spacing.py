"""Words spaced out, dotted or cut in two, as in f r e e.

Greedy, and may disguise every word of three letters or more.
"""

from inure.attacks.greedy import GreedyAttack


class Spacing(GreedyAttack):
    edits = ("spacing",)
    spared_words = frozenset()


ATTACK = Spacing
