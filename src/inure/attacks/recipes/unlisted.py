"""Look-alikes that Unicode's tables do not list, and any symbol for a letter.

It has `disguise`'s search and budget, and shows how far normalising a text is from enough.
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
