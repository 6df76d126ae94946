"""The words that matter to one filter. Frequencies are Zipf values, and costs powers of ten."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, NamedTuple, Protocol

import regex
from pydantic import Field, StringConstraints

from inure.settings import Settings

BILLION = 9.0
"""On the Zipf scale, a probability of 1."""
_LIKELIEST = 7.8
_FIGURE, _LONGEST_FIGURE = regex.compile(r"\p{Sc}|\d+"), 7

_Word = Annotated[str, StringConstraints(min_length=1, max_length=80)]


class Vocabulary(Settings):
    frequencies: dict[_Word, float] = Field(min_length=1)
    """The words that a guess may be, with how often people write them."""
    heat: dict[_Word, float]
    """How much a word speaks for the guarded label. Above 1 is much, and below 0 against."""
    phrases: dict[str, float] = Field(default_factory=dict)
    """How much likelier two words are side by side under that label than by chance."""
    honest: dict[_Word, float] = Field(default_factory=dict)
    """How often benign rows hold words that the language's list underrates."""

    minds_case: bool = False
    minds_edges: bool = False
    """Whether the model misses a hot word that has capitals, or punctuation beside it."""

    def pull(self, word: str) -> float:
        """Whoever disguises a word most likely disguises a hot one."""
        return min(max(1.3 * self.heat.get(word, 0.0) - 0.3, 0.0), 4.0)

    def prior(self, word: str) -> float:
        """On the Zipf scale, as what a disguise hides. How common a word is says little there."""
        zipf = self.frequencies[word]
        return min(min(zipf + 1, 3.5 + zipf / 4) + self.pull(word), _LIKELIEST)


class Guess(NamedTuple):
    start: int
    end: int
    text: str
    doubt: float
    """How much likelier the best innocent explanation is. Below 0, the guess is the likelier."""
    heat: float
    oddness: float = 0.0
    """From 0, for a string that an honest writer may have typed, to 1 for a plain disguise."""
    kind: str = "guess"


class Guesser(Protocol):
    def guesses(self, text: str) -> list[Guess]:
        """In order. Two overlap only where the later one is the more doubtful."""


def figures(text: str) -> list[str]:
    """Currency signs, and numbers by their length alone. They have a heat, as words do."""
    found = _FIGURE.findall(text)
    return ["0" * min(len(one), _LONGEST_FIGURE) if one.isdigit() else one for one in found]


def by_chance(letters: int) -> float:
    """The doubt of a word that shows in so many letters. A long one is seldom there by chance."""
    return 3.6 - 0.9 * letters


def in_context(
    rivals: Sequence[Guess],
    scores: Sequence[float],
    before: str,
    after: str,
    phrases: Mapping[str, float],
) -> Guess:
    """The best of a span's rivals, once the phrases that each would complete are counted."""
    lifts = [
        phrases.get(f"{before} {word}", 0.0) + phrases.get(f"{word} {after}", 0.0)
        for word in (rival.text.casefold() for rival in rivals)
    ]
    best = max(range(len(rivals)), key=lambda at: scores[at] + lifts[at])
    return rivals[best]._replace(doubt=rivals[best].doubt - lifts[best] / 2)


def merged(guesses: Sequence[Guess], others: Iterable[Guess]) -> list[Guess]:
    """Both in order. One of `others` replaces guesses that are cooler or more doubtful."""
    kept, at = list(guesses), 0
    for one in others:
        while at < len(kept) and kept[at].end <= one.start:
            at += 1
        end = at
        while end < len(kept) and kept[end].start < one.end:
            end += 1
        if not any(own.heat >= one.heat and own.doubt <= max(one.doubt, 0) for own in kept[at:end]):
            kept[at:end] = [one]
    return kept
