"""The one keyboard slip that does most harm (Pruthi et al. 2019).

Tries every inner swap, deletion and neighbouring key, and a random letter at each inner place.
"""

from pydantic import Field

from inure.attacks.beam import BeamAttack, BeamSettings


class PruthiSettings(BeamSettings):
    max_words: int | None = Field(1, ge=1)
    width: int = Field(1, ge=1)


class Pruthi(BeamAttack):
    keeps_own_rules = True
    settings_class = PruthiSettings
    edits = ("keyboard",)


ATTACK = Pruthi
