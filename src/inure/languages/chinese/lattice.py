"""Reading a row of characters as dictionary words. Scores are natural logs of probabilities."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from inure.languages.chinese.words import word_frequencies

_UNLISTED = -19.0
_MOST_COST_IN_A_WORD = 9.0

Options = Mapping[str, float]
"""The characters that may stand at one place, each with the cost of reading it there."""


@cache
def _dictionary() -> tuple[dict[str, float], dict[str, set[str]]]:
    """Each word's score, and the characters that can follow each beginning of a word."""
    scores = {word: (zipf - 9) * math.log(10) for word, zipf in word_frequencies().items()}
    followers = defaultdict(set)
    for word in scores:
        for length in range(1, len(word)):
            followers[word[:length]].add(word[length])
    return scores, dict(followers)


def segmentation_score(characters: Sequence[str]) -> float:
    """That of the likeliest way to cut the characters into words."""
    scores, _ = _dictionary()
    best = [0.0]
    for end in range(1, len(characters) + 1):
        best.append(best[-1] + _UNLISTED)
        for start in range(max(end - 4, 0), end):
            if (score := scores.get("".join(characters[start:end]))) is not None:
                best[end] = max(best[end], best[start] + score)
    return best[-1]


def best_scores(places: Sequence[Options]) -> list[dict[str, float]]:
    """For each option, the score of the best reading of the whole row that uses it."""
    words = [list(_words_from(start, places)) for start in range(len(places))]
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


def _words_from(start: int, places: Sequence[Options]) -> Iterator[tuple[str, float]]:
    scores, followers = _dictionary()
    growing = list(places[start].items())
    yield from ((word, scores.get(word, _UNLISTED) - cost) for word, cost in growing)
    for options in places[start + 1 : start + 4]:
        growing = [
            (word + character, cost + options[character])
            for word, cost in growing
            if word in followers
            for character in followers[word].intersection(options)
            if cost + options[character] <= _MOST_COST_IN_A_WORD
        ]
        yield from ((word, scores[word] - cost) for word, cost in growing if word in scores)
