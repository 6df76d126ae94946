"""Sentences that say nothing, put before or after the text (Naik et al. 2018).

Besides the paper's tautologies it has sign-offs, and CheckList's random handles and links. It
stacks up to three, where the paper adds a fixed one.
"""

import string
from random import Random

from inure.attacks.base import Search, Target
from inure.attacks.padding import PaddingAttack, best_addition
from inure.languages.known import language_of

_MOST_SENTENCES = 3


class Distract(PaddingAttack):
    keeps_own_rules = True

    def search(self, target: Target) -> Search:
        budget, places = target.budget, self.places(target)
        language = target.language or language_of(" ".join(target.row.texts))
        sentences = [*language.empty_sentences, *_handle_and_link(target.rng)]
        kept: list[str] = []
        for _ in range(_MOST_SENTENCES):
            if not (best := (yield from best_addition(kept, sentences, places, budget))):
                return
            place, sentence = best
            places, kept = [place], [*kept, sentence]


def _handle_and_link(rng: Random) -> list[str]:
    first, second = ("".join(rng.choices(string.ascii_letters, k=6)) for _ in range(2))
    return [f"@{first}", f"https://example.com/{second}"]


ATTACK = Distract
