"""Typos, dropped vowels and sound spellings, in the language's own letters or characters.

`disguise`'s search and budget, with only what an ordinary keyboard writes.
"""

from pydantic import Field

from inure.attacks.disguising import DisguiseAttack, DisguiseSettings, Kinds

_KINDS = ("slip", "no-vowels", "sound", "repeat", "run-together", "homophone", "pinyin")


class MisspellSettings(DisguiseSettings):
    kinds: Kinds = _KINDS
    effort: int = Field(60, ge=1)


class Misspell(DisguiseAttack):
    settings_class = MisspellSettings
    edits = _KINDS


ATTACK = Misspell
