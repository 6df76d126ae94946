"""What each place of a Chinese text may stand for. Costs are in powers of ten."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import regex

from inure.languages.chinese.graph import Graph
from inure.languages.chinese.script import HAN, in_simplified_set, is_han
from inure.languages.chinese.sounds import syllable_of, without_tones
from inure.languages.chinese.vocabulary import Vocabulary
from inure.languages.english.words import ADDRESS
from inure.languages.frequencies import attested

EMOJI_FILE, SWAPS_FILE = (
    Path(__file__).parent / "data" / one for one in ("emoji.json", "swaps.json")
)

_PIECE = regex.compile(
    rf"(?P<han>{HAN.pattern})[\p{{M}}]*|(?P<fixed>\[[A-Z]{{3,4}}\]|[\d.]*\d\d[\d.%]*|\d[\d.]+|\0+)"
    r"|(?P<letters>[[\p{Latin}ρ]--\p{Nl}]+)|\s+|\X",
    regex.V1,
)
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")
_PROSE = regex.compile(r"[，。、；：？！,;:?!“”‘’\"'《》【】（）()\[\]「」…—\n]")
_COUNTED = frozenset(
    "个人年月日天次岁元块万千百亿分秒点号名位条件张只款种家期周折倍米楼层级代线星大小男女场部集季届"
)
_NUMERALS = "零一二两三四五六七八九十"
_LONGEST_FILLER, _LONGEST_LETTERS, _LONGEST_SYLLABLE = 8, 18, 6
_BY_SOUND, _AN_INITIAL, _ANY_CHARACTER, _CONFIRMED = 0.7, 1.0, 2.5, 1.5


class Step(NamedTuple):
    """A stretch that is read as one character."""

    end: int
    costs: Mapping[str, float]
    kind: str
    """Empty where the graph's edge names it."""
    own: str = ""
    """The character that it is, if it is one."""


class Other(NamedTuple):
    """A stretch that is no Chinese character, left as it is."""

    start: int
    end: int
    cost: float
    is_emoji: bool


class Places(NamedTuple):
    steps: dict[int, list[Step]]
    others: list[Other]
    fillers: dict[int, tuple[int, float]]
    """From the end of a character to the next, with the cost of the stretch's meaning nothing."""
    words: list[tuple[int, int, str, str]]
    """Stretches that stand for whole words, with the kind of disguise."""


class StandIns:
    def __init__(
        self, graph: Graph, vocabulary: Vocabulary, learnt: Mapping[str, Mapping[str, float]]
    ) -> None:
        self.graph, self._vocabulary, self._learnt = (
            graph,
            vocabulary,
            _shipped_swaps() | dict(learnt),
        )
        self._costs = lru_cache(maxsize=8192)(self._find_costs)
        self._of_emoji = lru_cache(maxsize=2048)(self._find_of_emoji)
        self._in_hidden_words = dict.fromkeys("".join(vocabulary.hidden), _ANY_CHARACTER)
        self._by_initial: dict[str, dict[str, float]] = defaultdict(dict)
        for character in self._in_hidden_words:
            for reading in graph.readings(character)[:1]:
                self._by_initial[reading[0]][character] = _AN_INITIAL

    def places(self, text: str) -> Places:
        # Chinese has no spaces, so an address would otherwise run on into the sentence.
        marked = list(text)
        for address in ADDRESS.finditer(HAN.sub(" ", text)):
            marked[address.start() : address.end()] = "\0" * len(address[0])
        pieces = list(_PIECE.finditer("".join(marked)))
        places = Places(defaultdict(list), [], {}, [])
        for at, piece in enumerate(pieces):
            start, end = piece.span()
            if piece["han"]:
                own = self._own(piece["han"])
                places.steps[start].append(Step(end, self._costs(piece["han"]), "", own))
                halves = text[start : start + 2]
                if self.graph.listed("split", halves) or (
                    len(halves) == 2 and halves in self._learnt
                ):
                    places.steps[start].append(Step(start + 2, self._costs(halves), "split"))
                continue
            is_inside = (
                at > 0
                and at + 1 < len(pieces)
                and all(
                    one["han"] or _EMOJI.match(one[0]) for one in (pieces[at - 1], pieces[at + 1])
                )
            )
            places.others.append(
                Other(
                    start,
                    end,
                    _cost_as_it_is(piece, is_inside),
                    is_inside and bool(_EMOJI.match(piece[0])),
                )
            )
            if piece["letters"]:
                self._add_letters(piece[0], start, places)
            elif _EMOJI.match(piece[0]):
                self._add_emoji(piece[0], start, places)
            elif not piece["fixed"] and (costs := self._costs(piece[0][0])):
                if piece[0].isdecimal():  # A number is as honest in digits as in characters.
                    costs = {meant: cost for meant, cost in costs.items() if meant not in _NUMERALS}
                places.steps[start].append(Step(end, costs, "symbol"))
        places.fillers.update(_fillers(pieces, {one.start: one.cost for one in places.others}))
        return places

    def _add_letters(self, letters: str, start: int, places: Places) -> None:
        if len(letters) > _LONGEST_LETTERS:
            return
        plain = without_tones(letters).replace("ρ", "p")
        if word := self._vocabulary.abbreviations.get(plain):
            places.words.append((start, start + len(letters), word, "initials"))
        if letters in self._learnt:
            places.steps[start].append(Step(start + len(letters), self._costs(letters), "learnt"))
        for at, letter in enumerate(plain):
            if len(plain) < 3:
                kind = "to-pinyin" if letter in self.graph.syllables else "symbol"
                places.steps[start + at] += [
                    Step(start + at + 1, self._by_initial.get(letter, {}), "initials"),
                    Step(start + at + 1, self._costs(letter), kind),
                ]
            for end in range(at + 2, min(at + _LONGEST_SYLLABLE, len(plain)) + 1):
                if plain[at:end] in self.graph.syllables:
                    places.steps[start + at].append(
                        Step(start + end, self._costs(plain[at:end]), "to-pinyin")
                    )

    def _add_emoji(self, emoji: str, start: int, places: Places) -> None:
        end = start + len(emoji)
        places.steps[start].append(Step(end, self._of_emoji(emoji[0]), "symbol"))
        places.steps[start].append(Step(end, self._in_hidden_words, "mask"))
        names = _emoji_names().get(emoji[0], "").split()
        places.words.extend((start, end, name, "symbol") for name in names if len(name) > 1)

    def _find_costs(self, written: str) -> dict[str, float]:
        weights = {meant: one.weight for meant, one in self.graph.candidates(written).items()}
        costs = {meant: -math.log10(weight) for meant, weight in weights.items()}
        # A swap that someone has confirmed is likelier than any that merely could be.
        for meant, weight in self._learnt.get(written, {}).items():
            costs[meant] = min(-math.log10(weight) - _CONFIRMED, costs.get(meant, math.inf))
        if not is_han(written):
            return costs
        costs.pop(self.graph.simplified(written), None)  # 乾 is no disguise of 干.
        return costs | {self._own(written): 0.0}

    def _own(self, character: str) -> str:
        return character if in_simplified_set(character) else self.graph.simplified(character)

    def _find_of_emoji(self, emoji: str) -> dict[str, float]:
        """It stands for what it shows, or for anything that sounds like that."""
        names = _emoji_names().get(emoji, "").split()
        shown = {one: 0.8 for name in names for one in name}
        shown |= {name: 0.3 for name in names if len(name) == 1} | self._costs(emoji)
        costs: dict[str, float] = {}
        for character, cost in sorted(shown.items(), key=lambda item: -item[1]):
            for reading in self.graph.readings(character)[:1]:
                costs |= dict.fromkeys(
                    self.graph.syllables.get(syllable_of(reading), ()), cost + _BY_SOUND
                )
        return costs | shown


def _cost_as_it_is(piece: regex.Match[str], is_inside: bool) -> float:
    if letters := piece["letters"]:
        is_english = len(letters) > 2 and attested().get(letters.lower(), 0) > 3.8
        return 3.5 if is_english or not letters.islower() else 5.0 + 0.6 * len(letters)
    if _PROSE.match(piece[0]) or piece[0].isspace():
        return 1.0
    return (3.8 if _EMOJI.match(piece[0]) else 3.0) if is_inside else 1.5


def _fillers(
    pieces: list[regex.Match[str]], costs: Mapping[int, float]
) -> Iterator[tuple[int, tuple[int, float]]]:
    bounds = [at for at, piece in enumerate(pieces) if piece["han"] or piece["letters"]]
    characters = [at for at in bounds if pieces[at]["han"]]
    for first, last in {
        *pairwise(characters),
        *pairwise(bounds),
    }:
        between = pieces[first + 1 : last]
        junk = "".join(piece[0] for piece in between)
        if (
            not 0 < len(between) <= _LONGEST_FILLER
            or len(junk) > 3 * _LONGEST_FILLER
            or "\0" in junk
        ):
            continue
        beside_letters = not (pieces[first]["han"] and pieces[last]["han"])
        if beside_letters and junk != " ":
            continue
        if beside_letters:
            doubt = 0.0
        elif any(map(str.isdecimal, junk)) and junk.replace(".", "").isdecimal():
            doubt = 8.0 if pieces[last][0] in _COUNTED else 4.0
        elif len(between) > 2 and len(set(junk)) > 2 and not any(map(str.isalnum, junk)):
            doubt = 1.5
        else:
            doubt = (
                7.0
                if _PROSE.search(junk)
                else 5.0
                if junk.isspace() or any(map(str.isalnum, junk))
                else 3.5
            )
        cost = (
            doubt
            + sum(costs[piece.start()] for piece in between)
            - 3.5 * (len(junk) == 1 and junk.islower())
        )
        yield pieces[first].end(), (pieces[last].start(), cost)


@cache
def _shipped_swaps() -> dict[str, Mapping[str, float]]:
    """Learnt by tools/learn_costs.py."""
    return json.loads(SWAPS_FILE.read_bytes())


@cache
def _emoji_names() -> dict[str, str]:
    return json.loads(EMOJI_FILE.read_bytes())
