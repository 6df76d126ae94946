"""Zero-width characters inside words (Boucher et al. 2021).

BERT's tokenizer drops them, so they cannot fool it. Byte-level tokenizers keep them.
"""

from inure.attacks.greedy import GreedyAttack


class Invisible(GreedyAttack):
    keeps_own_rules = True
    edits = ("invisible",)
    spared_words = frozenset()


ATTACK = Invisible
