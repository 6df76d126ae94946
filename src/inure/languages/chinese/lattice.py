"""Reading a row of characters as dictionary words. Scores are natural logs of probabilities."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from inure.languages.chinese.vocabulary import LONGEST_WORD, trie, word_scores

_UNLISTED = -19.0
_MOST_COST_IN_A_WORD = 9.0

Options = Mapping[str, float]
"""The characters that may stand at one place, each with the cost of reading it there."""


class Dictionary:
    def __init__(self, of_task: Mapping[str, int]) -> None:
        """`of_task` counts a task's words, which are mixed with those of the language."""
        self._scores = {word: score * math.log(10) for word, score in word_scores(of_task).items()}
        self._followers = trie(self._scores)

    def segmentation_score(self, characters: Sequence[str]) -> float:
        """The score of the likeliest way to cut the characters into words."""
        first, *_ = self.best_scores([{one[0]: 0.0} for one in characters])
        return max(first.values())

    def best_scores(self, places: Sequence[Options]) -> list[dict[str, float]]:
        """For each option, the score of the best reading of the whole row that uses it."""
        words = [list(self._words_from(start, places)) for start in range(len(places))]
        before = [0.0] + [-math.inf] * len(places)
        for start, found in enumerate(words):
            for word, score in found:
                before[start + len(word)] = max(before[start + len(word)], before[start] + score)
        after = [0.0] * (len(places) + 1)
        for start in reversed(range(len(places))):
            after[start] = max(score + after[start + len(word)] for word, score in words[start])
        best: list[dict[str, float]] = [{} for _ in places]
        for start, found in enumerate(words):
            for word, score in found:
                whole = before[start] + score + after[start + len(word)]
                for at, character in enumerate(word, start):
                    if whole > best[at].get(character, -math.inf):
                        best[at][character] = whole
        return best

    def _words_from(self, start: int, places: Sequence[Options]) -> Iterator[tuple[str, float]]:
        scores, followers = self._scores, self._followers
        growing = list(places[start].items())
        yield from ((word, scores.get(word, _UNLISTED) - cost) for word, cost in growing)
        for options in places[start + 1 : start + LONGEST_WORD]:
            growing = [
                (word + character, cost + options[character])
                for word, cost in growing
                if word in followers
                for character in followers[word].intersection(options)
                if cost + options[character] <= _MOST_COST_IN_A_WORD
            ]
            yield from ((word, scores[word] - cost) for word, cost in growing if word in scores)


@cache
def general_dictionary() -> Dictionary:
    return Dictionary({})
