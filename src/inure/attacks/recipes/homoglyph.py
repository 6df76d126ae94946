"""Look-alike letters from other scripts and fancy alphabets (Boucher et al. 2021).

The paper evolves a few positions. This search is greedy, and may disguise every word.
"""

from inure.attacks.greedy import GreedyAttack


class Homoglyph(GreedyAttack):
    keeps_own_rules = True
    edits = ("homoglyph",)
    spared_words = frozenset()


ATTACK = Homoglyph
