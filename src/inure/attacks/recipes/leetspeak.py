"""Digits and symbols for letters, as in fr33 c@sh.

Greedy, and may disguise every word of three letters or more.
"""

from inure.attacks.greedy import GreedyAttack


class Leetspeak(GreedyAttack):
    edits = ("leetspeak",)
    spared_words = frozenset()


ATTACK = Leetspeak
