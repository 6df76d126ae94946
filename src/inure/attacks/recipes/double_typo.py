"""Two typos in a word, to get past a spelling check that looks one edit away.

DeepWordBug's search with no limit on distance. Words under five letters get one typo.
"""

from inure.attacks.greedy import GreedyAttack


class DoubleTypo(GreedyAttack):
    edits = ("double-typo",)


ATTACK = DoubleTypo
