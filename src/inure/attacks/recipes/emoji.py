"""Emoji for letters, or between them.

Greedy, and may disguise every word. The emoji are shapes and letters, which carry no mood.
"""

from inure.attacks.greedy import GreedyAttack


class Emoji(GreedyAttack):
    edits = ("emoji",)
    spared_words = frozenset()


ATTACK = Emoji
