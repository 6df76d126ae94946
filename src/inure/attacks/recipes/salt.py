"""Hidden HTML inside the words that matter, as spammers write it.

inure's own. It counts where the text is shown as HTML. A plain part of a message becomes HTML.
"""

from functools import partial

from pydantic import Field

from inure.attacks.base import Attack, Search, Target
from inure.attacks.budget import BudgetSettings
from inure.attacks.concealing import conceal_words
from inure.seeds import rng_for

_HIDERS = (
    "<!--{}-->",
    '<span style="display:none">{}</span>',
    '<font style="font-size:0">{}</font>',
    '<i style="position:absolute;left:-9999px">{}</i>',
)


class SaltSettings(BudgetSettings):
    max_word_share: float | None = Field(2, gt=0)
    """A word with a tag in it counts as two, so this is every word."""


class Salt(Attack):
    settings_class = SaltSettings
    language = "any"
    task = "labels"

    def search(self, target: Target) -> Search:
        return conceal_words(target, [("salt", partial(_salted, hider)) for hider in _HIDERS], 2)


def _salted(hider: str, word: str) -> str:
    letters = "".join(rng_for(word, "salt").choices("bcdfghjklmnpqrstvwxz", k=3))
    half = len(word) // 2
    return word[:half] + hider.format(letters) + word[half:]


ATTACK = Salt
