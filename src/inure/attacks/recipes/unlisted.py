"""Look-alikes that no defence of inure's lists, and any symbol for a letter.

`disguise`'s search and budget. It shows what a defence does with what it has never met.
"""

from pydantic import Field

from inure.attacks.disguising import DisguiseAttack, DisguiseSettings, Kinds

_KINDS = ("withheld", "mask")


class UnlistedSettings(DisguiseSettings):
    kinds: Kinds = _KINDS
    effort: int = Field(60, ge=1)


class Unlisted(DisguiseAttack):
    settings_class = UnlistedSettings
    edits = _KINDS


ATTACK = Unlisted
