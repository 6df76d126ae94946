"""The words that the Chinese reader reads a text as. Scores are log10 of probabilities."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path

import regex

from inure.languages.chinese.script import HAN, has_chinese
from inure.languages.chinese.words import find_words, word_frequencies

UNLISTED = -8.3
LONGEST_WORD, _MOST_WORDS = 4, 100_000
SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆"
    "汪范廖贾夏韦傅邹孟熊秦邱尹薛闫段雷侯陶黎贺顾毛郝龚邵钱严覃戴莫孔汤"
)
_WORD = regex.compile(f"{HAN.pattern}{{1,{LONGEST_WORD}}}", regex.V1)
_RAREST_TARGET, _RAREST_WATCHED, _WHEN_LISTED = -6.0, -5.2, 1.7


class Vocabulary:
    def __init__(self, of_task: Mapping[str, int], watched: Mapping[str, float] | None) -> None:
        self.scores = word_scores(of_task)
        self.is_bundled = watched is None
        if watched is None:
            watched = {word: _WHEN_LISTED for _, _, word in _listed()}
        self.watched = {word: more for word, more in watched.items() if _WORD.fullmatch(word)}
        """The words that people disguise, each with what that adds to its score."""
        for word in self.watched:
            self.scores[word] = max(self.scores.get(word, UNLISTED), _RAREST_WATCHED)
        self.targets = {word for word, score in self.scores.items() if score > _RAREST_TARGET}
        """Those that a disguise may hide."""
        leaders = defaultdict(set)
        self.best: dict[str, float] = {}
        """The highest score of a disguised word that begins with each character."""
        for word in self.targets:
            leaders[word[1:2]].add(word[0])
            score = self.scores[word] + self.watched.get(word, 0)
            self.best[word[0]] = max(score, self.best.get(word[0], score))
        del leaders[""]
        self.followers, self.watched_followers = trie(self.targets), trie(self.watched)
        self.leaders = dict(leaders)
        """The characters that words begin with, by their second."""


def word_scores(of_task: Mapping[str, int]) -> dict[str, float]:
    """The language's words, mixed with a task's counts. A larger task weighs more."""
    scores = {word: zipf - 9 for word, zipf in word_frequencies().items()}
    total = sum(of_task.values())
    weight = 0.7 * total / (total + 20_000)
    for word, count in of_task.items():
        share = weight * (count - 0.7) / total + (1 - weight) * 10 ** scores.get(word, -9)
        scores[word] = math.log10(share)
    return scores


def trie(words: Iterable[str]) -> dict[str, set[str]]:
    """The characters that can follow each beginning of a word."""
    followers = defaultdict(set)
    for word in words:
        for length, character in enumerate(word):
            followers[word[:length]].add(character)
    return dict(followers)


def count_words(texts: Iterable[str], least_rows: int) -> dict[str, int]:
    """Neighbours count as a word too, which gives short words their context.

    What fewer than `least_rows` texts share may be a name, and is left out.
    """
    words: Counter[str] = Counter()
    rows: Counter[str] = Counter()
    for text in filter(has_chinese, texts):
        found = find_words((text,))
        strings = [word.text for word in found]
        strings += (a.text + b.text for a, b in pairwise(found) if a.end == b.start)
        words.update(strings)
        rows.update(set(strings))
    return {
        word: count
        for word, count in words.most_common(_MOST_WORDS)
        if len(word) <= LONGEST_WORD and rows[word] >= least_rows
    }


@cache
def abbreviations() -> dict[str, str]:
    return {short: word for short, _, word in _listed() if short}


def _listed() -> list[tuple[str, str, str]]:
    lines = (Path(__file__).parent / "hidden.txt").read_text("utf-8").splitlines()
    return [one.rpartition("=") for line in lines if line[:1] != "#" for one in line.split()]
