"""The guesser for the languages of a filter."""

from collections.abc import Mapping, Sequence

from inure.languages.alphabetic import Alphabetic
from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.guessing import ChineseGuesser
from inure.languages.guessing.spelt import SpeltGuesser
from inure.languages.guessing.vocabulary import Guess, Guesser, Vocabulary
from inure.languages.known import language_named


class Guessers:
    """Each language guesses at the whole text, so a few foreign words switch none of them off."""

    def __init__(
        self,
        languages: Sequence[str],
        vocabulary: Vocabulary,
        rewrites: Mapping[str, Mapping[str, float]],
        graph: Graph | None = None,
    ) -> None:
        self._guessers: list[Guesser] = [
            SpeltGuesser(language, vocabulary, rewrites)
            if isinstance(language, Alphabetic)
            else ChineseGuesser(graph or load_graph(), vocabulary)
            for language in map(language_named, languages)
        ]

    def guesses(self, text: str) -> list[Guess]:
        found = [guesser.guesses(text) for guesser in self._guessers]
        if len(found) == 1:
            return found[0]
        chosen, taken = [], bytearray(len(text))
        for one in sorted(
            (one for own in found for one in own), key=lambda one: one.doubt - one.heat
        ):
            if 1 not in taken[one.start : one.end]:
                taken[one.start : one.end] = b"\1" * (one.end - one.start)
                chosen.append(one)
        return sorted(chosen)
