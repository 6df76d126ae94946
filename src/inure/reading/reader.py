"""The reader of scripts with spaces: for each doubtful span, the words that it may stand for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from math import log10
from typing import NamedTuple

import regex

from inure.languages.known import BY_CODE
from inure.reading.arcs import Arc, Lattices, joins
from inure.reading.candidates import Candidate
from inure.reading.lattice import posteriors
from inure.reading.learnt import Learnt
from inure.reading.lexicon import Lexicon
from inure.reading.screening import Screen
from inure.reading.stretches import LONGEST_TOKEN, WITHOUT_SPACES, Stretches
from inure.reading.weights import WEIGHTS, Features, score_of
from inure.reading.writing import in_case_of
from inure.yielding import yield_point

LEAST_PROBABILITY = 0.02
_WORTH_KEEPING, _SURE = 0.0005, 0.8
_NEIGHBOURS, _LONGEST_ACRONYM = 6, 5
_LINK = r"https?://[!-~]*"
_SPACE = r"\s\x1c-\x1f"
_TOKEN = regex.compile(
    rf"{_LINK}|{WITHOUT_SPACES.pattern}|(?:(?!{_LINK}|{WITHOUT_SPACES.pattern})[^{_SPACE}]){{1,{LONGEST_TOKEN}}}"
)


class Effort(NamedTuple):
    """How hard a reader searches. The defaults are for restoring, which takes likely words only."""

    words: int = 80_000
    """The commonest of each language."""
    slack: float = 0.5
    """A word that is this many powers of ten less likely than the string as written is kept."""
    reads_handles: bool = False


class Stretch(NamedTuple):
    first: int
    last: int
    """Its tokens, without the last."""
    text: str
    """Those tokens, parted by single spaces."""
    arcs: Sequence[Arc]
    """Empty where no word comes near the string as it is written."""
    is_disguised: bool


class Reader:
    """Safe to share between threads."""

    def __init__(
        self,
        codes: Sequence[str],
        learnt: Learnt,
        watched: Mapping[str, float],
        effort: Effort,
    ) -> None:
        """`watched` has the words that people hide, each with the powers of ten that it gains."""
        self.lexicon, self._learnt = Lexicon(codes, learnt.words, watched, effort.words), learnt
        self.lattices = Lattices(self.lexicon, learnt.rewrites, learnt.respellings, effort.slack)
        self._stretches = Stretches(
            self.lattices, frozenset(learnt.respellings), effort.reads_handles
        )
        self._screen = Screen(self.lattices, frozenset(learnt.respellings), effort.slack)
        self._languages = [BY_CODE[code] for code in codes if code in BY_CODE]
        self._searched = lru_cache(maxsize=20_000)(self._search)

    def candidates(self, text: str) -> list[Candidate]:
        """In the order of their starts. Those that overlap have at most 1 between them."""
        tokens = _tokens(text)
        found: list[Candidate] = []
        starts: list[int] = []
        for stretch, contexts in self.in_context(tokens):
            scored = [
                (arc.start, arc.end, arc.score + score_of(context))
                for arc, context in zip(stretch.arcs, contexts, strict=True)
            ]
            words: dict[tuple[int, int, str], float] = {}
            for arc, share in zip(stretch.arcs, posteriors(scored, len(stretch.text)), strict=True):
                if arc.match:
                    key = arc.start, arc.end, arc.match.word
                    words[key] = words.get(key, 0) + share
            for (start, end, word), probability in words.items():
                if probability >= LEAST_PROBABILITY:
                    starts = starts or [token.start() for token in _TOKEN.finditer(text)]
                    meant = in_case_of(stretch.text[start:end], word)
                    before, after = stretch.text[start - 1 : start], stretch.text[end : end + 1]
                    meant = " " * joins(before) + meant + " " * joins(after)
                    start, end = (_in_text(at, stretch, starts) for at in (start, end - 1))
                    if meant != text[start : end + 1]:
                        found.append(Candidate(start, end + 1, meant, min(probability, 1)))
        return found

    def share_plain(self, text: str) -> float:
        """Of its characters, those in plain words. Code and other languages have few."""
        tokens = _tokens(text)
        is_strange, _ = self._stretches.doubtful(tokens)
        return 1 - sum(map(len, compress(tokens, is_strange))) / max(sum(map(len, tokens)), 1)

    def in_context(self, tokens: list[str]) -> Iterator[tuple[Stretch, list[Features]]]:
        """The stretches that have words, with the features that each arc gets from around it."""
        is_strange, doubtful = self._stretches.doubtful(tokens)
        if True not in doubtful:
            return
        stretches = []
        for first, last in self._stretches.of(tokens, doubtful):
            yield_point()
            text = " ".join(tokens[first:last])
            if last - first == 1 or self._screen.may_join(text):
                stretches.append(Stretch(first, last, text, *self._searched(text)))
                continue
            for at in compress(range(first, last), doubtful[first:last]):
                stretches.append(Stretch(at, at + 1, tokens[at], *self._searched(tokens[at])))
        stretches = [stretch for stretch in stretches if stretch.arcs]
        disguised = [False] * len(tokens)
        for stretch in stretches:
            if stretch.is_disguised:
                disguised[stretch.first : stretch.last] = [True] * (stretch.last - stretch.first)
        for stretch in stretches:
            near = [
                *range(max(stretch.first - _NEIGHBOURS, 0), stretch.first),
                *range(stretch.last, min(stretch.last + _NEIGHBOURS, len(tokens))),
            ]
            strange = [len(tokens[at]) > 3 for at in near if is_strange[at] and not disguised[at]]
            shared = {
                "strange_neighbours": sum(strange) / (len(near) + 1),
                "slang_neighbours": strange.count(False) / (len(near) + 1),
                "disguised_neighbour": any(disguised[at] for at in near),
            }
            before = tokens[stretch.first - 1] if stretch.first else "."
            after = tokens[stretch.last] if stretch.last < len(tokens) else ""
            text, arcs = stretch.text, stretch.arcs
            yield stretch, [self._context(arc, text, before, after, shared) for arc in arcs]

    def _context(self, arc: Arc, text: str, before: str, after: str, shared: Features) -> Features:
        if not arc.match:
            return {}
        word, written = arc.match.word, text[arc.start : arc.end]
        is_capitalised = written[0].isupper() and written[1:].islower() and written.isalpha()
        attraction = 0.0
        if arc.start == 0 and before.isalpha():
            attraction += self._attraction(before.lower(), word)
        if arc.end == len(text) and after:
            attraction += self._attraction(word, after.lower().rstrip(".,!?"))
        # Words that run together are one disguise, so they share what its neighbours tell.
        share = 1 if "beside_letters" in arc.features else 1 - arc.features.get("glued", 0)
        shared = {name: share * value for name, value in shared.items()}
        return {
            **shared,
            # A word that people hide is no likelier than another amid code or a foreign language.
            "watched_amid_strange": arc.features.get("watched", 0)
            * (shared["strange_neighbours"] + shared["slang_neighbours"]),
            "acronym": len(written) <= _LONGEST_ACRONYM
            and written.isupper()
            and not (before + after).isupper(),
            "inner_capital": is_capitalised
            and (before[-1] not in ".!?" or (len(before) in (3, 4) and before[0].isupper()))
            and not (self._learnt.doubts_names and word in self._learnt.words)
            and not any(language.capitalises_nouns for language in self._languages),
            "attraction": attraction,
        }

    def _attraction(self, first: str, second: str) -> float:
        """How many powers of ten likelier the pair is than by chance, as far as that is known."""
        in_task = log10(1 + self._learnt.pairs.get(f"{first} {second}", 0))
        return max([in_task, *(language.attraction(first, second) for language in self._languages)])

    def _search(self, text: str) -> tuple[Sequence[Arc], bool]:
        arcs = self.lattices.arcs(text) if self._screen.may_hide_a_word(text) else []
        if not any(arc.match for arc in arcs):
            return (), False
        shares = posteriors([arc[:3] for arc in arcs], len(text))
        kept = [
            arc for arc, p in zip(arcs, shares, strict=True) if p > _WORTH_KEEPING or not arc.match
        ]
        if not any(arc.match for arc in kept):
            return (), False
        return kept, _is_disguised(text, kept)


def _is_disguised(text: str, arcs: Sequence[Arc]) -> bool:
    """Whether it hides a word, also to one who does not look out for any."""
    boost = WEIGHTS["watched"]
    unprompted = [
        (start, end, score - boost * features.get("watched", 0))
        for start, end, score, features, _ in arcs
    ]
    shares = zip(arcs, posteriors(unprompted, len(text)), strict=True)
    return sum(p for arc, p in shares if arc.match and arc.features.get("disguised")) > _SURE


def _tokens(text: str) -> list[str]:
    tokens = text.split()
    is_parted_by_spaces = (
        max(map(len, tokens), default=0) <= LONGEST_TOKEN
        and "://" not in text
        and (text.isascii() or not WITHOUT_SPACES.search(text))
    )
    if is_parted_by_spaces:
        return tokens
    return [token[:LONGEST_TOKEN] for token in _TOKEN.findall(text)]


def _in_text(at: int, stretch: Stretch, starts: list[int]) -> int:
    """From the place of a character in a stretch to its place in the text."""
    return (
        starts[stretch.first + stretch.text.count(" ", 0, at)]
        + at
        - stretch.text.rfind(" ", 0, at)
        - 1
    )
