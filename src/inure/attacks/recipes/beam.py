"""A beam search that mixes disguises, English and Chinese, on the 16 words that matter most.

inure's own. It finds what no single kind of edit, and no greedy search, does.
"""

from inure.attacks.beam import BeamAttack


class Beam(BeamAttack):
    language = "any"
    edits = ("double-typo", "homoglyph", "leetspeak", "spacing", "emoji", "graph")
    most_ranked_words = 16


ATTACK = Beam
