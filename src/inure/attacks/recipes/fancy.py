"""Whole words in a bold, script, circled or full-width alphabet.

Greedy, and may disguise every word.
"""

from inure.attacks.greedy import GreedyAttack


class Fancy(GreedyAttack):
    edits = ("fancy",)
    spared_words = frozenset()


ATTACK = Fancy
