"""A user's function from a word to its disguises, as a greedy search."""

from collections.abc import Callable, Iterable
from random import Random

from inure.attacks import ATTACKS
from inure.attacks.base import Attack, Target
from inure.attacks.greedy import GreedyAttack
from inure.errors import InputError, first_line, without_exit
from inure.registry import Component, name_of, own_function
from inure.text.spans import Edit, Edits, Word


class OwnAttack(GreedyAttack):
    language = "any"
    keeps_own_rules = True
    spared_words = frozenset()
    name: str
    disguises: Callable[[str, Random], Iterable[str]]

    def options(self, word: Word, kept: Edits, target: Target) -> list[Edit]:
        try:
            with without_exit():
                offered = self.disguises(word.text, target.rng)
                found = [offered] if isinstance(offered, str) else list(offered)
            if not all(isinstance(new, str) for new in found):
                raise TypeError("not all that it returned is text")
        except Exception as error:  # A user's function may raise anything.
            raise InputError(
                f"The attack {self.name} failed on {word.text!r} with {type(error).__name__}: "
                f"{first_line(error)}. It must take a word and a Random, and return texts."
            ) from error
        news = (new for new in dict.fromkeys(found) if new != word.text)
        return [Edit(word.start, word.end, new, self.name, word.segment) for new in news]


def attack_class(attack: Component) -> type[Attack]:
    name = name_of(attack)
    if function := own_function(attack):
        return type(name, (OwnAttack,), {"name": name, "disguises": staticmethod(function)})
    return ATTACKS.load(name)
