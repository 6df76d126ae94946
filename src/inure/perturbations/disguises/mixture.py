"""Two disguises in one word, so that undoing either is not enough."""

from random import Random

from inure.languages.base import Language
from inure.perturbations.disguises import alphabets, layout, spelling, symbols

_RESPELLINGS = (spelling.slip, spelling.sound)
_STAND_INS = (alphabets.alphabet, symbols.symbol)
# These lose no letter, so the word stays as readable as the first disguise left it.
_COVERS = (layout.uneven_spacing, layout.marks, layout.unseen)
_SHORTEST_WORD = 4


def mixture(word: str, rng: Random, language: Language) -> list[str]:
    """A respelling in another alphabet or spaced out, and look-alikes under a second disguise."""
    found: list[str] = []
    if len(word) < _SHORTEST_WORD:
        return found
    for first, second in (
        (rng.choice(_RESPELLINGS), alphabets.alphabet),
        (rng.choice(_RESPELLINGS), rng.choice(_COVERS)),
        (rng.choice(_STAND_INS), rng.choice(_COVERS)),
    ):
        once = [new for new in first(word, rng, language) if new != word]
        # A symbol of several characters would fall apart.
        once = [new for new in once if first in _RESPELLINGS or len(new) == len(word)]
        for start in rng.sample(once, min(len(once), 1)):
            twice = [new for new in second(start, rng, language) if new != start]
            found += rng.sample(twice, min(len(twice), 1))
    return found
