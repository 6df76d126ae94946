"""The words that the Chinese decoder reads a text as. Scores are log10 of probabilities."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

from inure.languages.chinese.script import has_chinese
from inure.languages.chinese.words import find_words, word_frequencies

UNLISTED = -8.3
LONGEST_WORD, _MOST_WORDS = 4, 100_000
_RAREST_TARGET, _RAREST_HIDDEN, _WHEN_HIDDEN = 3.0, 3.8, 1.7


class Vocabulary:
    def __init__(self, of_task: Mapping[str, int]) -> None:
        general, total = word_frequencies(), sum(of_task.values())
        weight = 0.7 * total / (total + 20_000)
        self.scores = {word: zipf - 9 for word, zipf in general.items()}
        for word, count in of_task.items():
            share = weight * (count - 0.7) / total + (1 - weight) * 10 ** self.scores.get(word, -9)
            self.scores[word] = math.log10(share)
        listed, self.abbreviations = _listed()
        self.hidden = {}
        """The words that people disguise, each with its score when disguised."""
        for word in listed:
            self.scores.setdefault(word, _RAREST_HIDDEN - 9)
            self.hidden[word] = max(self.scores[word], _RAREST_HIDDEN - 9) + _WHEN_HIDDEN
        self.targets = {
            word: score for word, score in self.scores.items() if score > _RAREST_TARGET - 9
        } | self.hidden
        """Those that a disguise may hide."""
        followers = defaultdict(set)
        for word in self.targets:
            for length in range(len(word)):
                followers[word[:length]].add(word[length])
        self.followers = dict(followers)
        """The characters that can follow each beginning of a word."""


def count_words(texts: Iterable[str]) -> dict[str, int]:
    """Neighbours that recur count as a word too, which gives short words their context."""
    words: Counter[str] = Counter()
    phrases: Counter[str] = Counter()
    for text in filter(has_chinese, texts):
        found = find_words((text,))
        words.update(word.text for word in found)
        phrases.update(a.text + b.text for a, b in pairwise(found) if a.end == b.start)
    words.update({phrase: count for phrase, count in phrases.items() if count > 1})
    return {
        word: count for word, count in words.most_common(_MOST_WORDS) if len(word) <= LONGEST_WORD
    }


@cache
def _listed() -> tuple[list[str], dict[str, str]]:
    lines = (Path(__file__).parent / "hidden.txt").read_text("utf-8").splitlines()
    entries = [one.rpartition("=") for line in lines if line[:1] != "#" for one in line.split()]
    return [word for *_, word in entries], {short: word for short, _, word in entries if short}
