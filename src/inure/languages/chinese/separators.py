"""Strings put between the characters of Chinese words, which only their repetition betrays."""

from collections import Counter
from collections.abc import Container, Iterator

import regex

from inure.languages.guessing.vocabulary import Guess

_ASIDE = r"[(（\[][\p{Han}]{2,4}[)）\]]"
_GAP = regex.compile(rf"(?<=\p{{Han}})(?:{_ASIDE}|[啊呀哈]|\P{{Han}}{{1,40}}+)(?=\p{{Han}})")
_HONEST = regex.compile(r"\s*[，。！？、；：,.!?:]?\s*")
_SURE, _HEAT, _LEAST_JOINS = -3.0, 0.5, 2


def separators(text: str, neighbours: Container[str]) -> Iterator[Guess]:
    """`neighbours` holds the pairs of characters that stand side by side in some word."""
    gaps = [gap for gap in _GAP.finditer(text) if not _HONEST.fullmatch(gap[0])]
    inside = {
        gap.start(): gap[0] for gap in gaps if text[gap.start() - 1] + text[gap.end()] in neighbours
    }
    joins = Counter(inside.values())
    for gap in gaps:
        if joins[gap[0]] >= _LEAST_JOINS:
            yield Guess(gap.start(), gap.end(), "", _SURE, _HEAT, 1.0, "spacing")
        elif gap.start() in inside:
            yield Guess(gap.start(), gap.end(), "", 0.0, _HEAT, 0.0, "spacing")
