"""Every kind of disguise that people use, on the words that matter, in any of inure's languages.

inure's own. It edits 30% of the words, or three if that is more.
"""

from inure.attacks.disguising import DisguiseAttack
from inure.perturbations.disguises.catalogue import KINDS


class Disguise(DisguiseAttack):
    edits = KINDS


ATTACK = Disguise
