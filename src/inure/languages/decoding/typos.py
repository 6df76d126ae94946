"""The words within two typos of a string, or that it abbreviates by dropping vowels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq, Postfix, Prefix

from inure.languages.decoding.costs import Typos
from inure.languages.decoding.lexicon import Lexicon, without_accents

_COMMON = 4.0
_AT_THE_FIRST_LETTER, _A_SECOND_TYPO = 0.4, 0.5
_NOT_IN_THE_DICTIONARY, _UNLISTED = 1.2, 0.9
_ONE_TYPO, _TWO_TYPOS = 0.7, 2.2
"""The least that they cost."""
_ANOTHER_ENDING, _MOST_CANDIDATES = 2.5, 10


class Speller:
    def __init__(self, lexicon: Lexicon, costs: Typos) -> None:
        self._lexicon, self._costs = lexicon, costs
        self._vowels = lexicon.language.vowels
        self._without_vowels = str.maketrans("", "", self._vowels)

    def corrections(self, typed: str, least: float) -> Iterator[tuple[str, float]]:
        """Words with their priors less their costs, where that comes to `least` or more."""
        lexicon, priors = self._lexicon, self._lexicon.priors
        is_listed, has_a_dictionary = lexicon.zipf(typed) > 0, bool(lexicon.language.dictionary())
        # What no dictionary has is more often a typo than its frequency alone would say.
        benefit = (
            _NOT_IN_THE_DICTIONARY if has_a_dictionary else _UNLISTED * (lexicon.zipf(typed) < 2)
        )
        least -= benefit
        is_rare_enough = least + _ONE_TYPO < _COMMON
        may_have_two = len(typed) > 4 and not self._lexicon.zipf(typed) > 2
        if may_have_two and is_rare_enough and (least + _TWO_TYPOS >= _COMMON or len(typed) < 7):
            near = list({*self._all.within(typed, 1), *self._common.within(typed, 2)})
        else:
            near = (self._all if is_rare_enough else self._common).within(typed, 1 + may_have_two)
        near.sort(key=lambda found: (2 * found[1] - priors[found[0]], found))
        for word, typos in near[:_MOST_CANDIDATES]:
            if typos and priors[word] - 0.7 * typos >= least and len(word) > 2 * typos:
                cost = self._cost(typed, word, typos)
                cost += _ANOTHER_ENDING * (not has_a_dictionary and self._is_inflected(typed, word))
                # Names and slang are listed too, and are often one letter from a word.
                is_doubtful = (is_listed or word in lexicon.hidden) and cost > self._costs.dropped
                score = priors[word] - cost - benefit * is_doubtful
                if score >= least:
                    yield word, score + benefit
        if not (is_listed or has_a_dictionary) and len(typed) > 7:
            yield from self._rare_words(typed, least, benefit)
        for word in self._by_consonants.get(typed.translate(self._without_vowels), ()):
            if len(word) > len(typed) + 1 and LCSseq.similarity(typed, word) == len(typed):
                score = priors[word] - self._costs.dropped_vowel * (len(word) - len(typed))
                if score >= least + benefit and word[0] == typed[0]:
                    yield word, score

    def _rare_words(self, typed: str, least: float, benefit: float) -> Iterator[tuple[str, float]]:
        """Those too rare for the index, by the two likeliest typos."""
        lexicon, costs = self._lexicon, self._costs
        for at in range(1, len(typed)):
            head, tail = typed[:at], typed[at:]
            forms = {head + tail[1:2] + tail[0] + tail[2:]: costs.swapped}
            forms |= {head + vowel + tail: costs.dropped_vowel for vowel in self._vowels[:5]}
            for word, cost in forms.items():
                if (
                    (zipf := lexicon.zipf(word))
                    and zipf - cost >= least
                    and word not in lexicon.priors
                ):
                    yield word, zipf - cost + benefit

    def _is_inflected(self, typed: str, word: str) -> bool:
        """Whether the two may be forms of one word. No list holds every form."""
        stem, endings = Prefix.similarity(typed, word), ("", *self._lexicon.language.endings)
        lacks_a_vowel = word[stem:][:1] in self._vowels and typed[stem:] == word[stem + 1 :] != ""
        cuts = (at for at in (stem, stem - 1) if at > 4 and not lacks_a_vowel)
        return any(typed[at:] in endings and word[at:] in endings for at in cuts)

    def _cost(self, typed: str, word: str, typos: int) -> float:
        head = Prefix.similarity(typed, word)
        tail = min(Postfix.similarity(typed, word), min(len(typed), len(word)) - head)
        before, written, meant = word[:head], typed[head:], word[head:]
        steps = list(first_steps(before[-1:], written, meant, self._vowels))
        if typos == 1:
            lengths = (len(written) - tail, len(meant) - tail)
            cost = min(getattr(self._costs, kind) for kind, *taken in steps if taken == [*lengths])
        else:
            cost = _A_SECOND_TYPO + min(
                (
                    getattr(self._costs, kind) + self._cost(rest, word, 1)
                    for kind, of_written, of_meant in steps
                    if OSA.distance(rest := before + meant[:of_meant] + written[of_written:], word)
                    == 1
                ),
                default=2 * self._costs.changed,
            )
        return cost + _AT_THE_FIRST_LETTER * (not head)

    @cached_property
    def _all(self) -> "Index":
        return Index(list(self._lexicon.priors))

    @cached_property
    def _common(self) -> "Index":
        priors, of_task = self._lexicon.priors, self._lexicon.learnt.words
        return Index([word for word in priors if priors[word] >= _COMMON or word in of_task])

    @cached_property
    def _by_consonants(self) -> dict[str, list[str]]:
        words = defaultdict(list)
        for word in self._common.words:
            if len(consonants := word.translate(self._without_vowels)) > 2:
                words[consonants].append(word)
        return dict(words)


class Index:
    def __init__(self, words: Sequence[str]) -> None:
        ordered = sorted(words, key=len)
        self.words = np.array(ordered, dtype=object)
        lengths = np.fromiter(map(len, ordered), np.int64)
        self._first_of_length = np.searchsorted(lengths, range(100)).tolist()
        codes = np.frombuffer("".join(ordered).encode("utf-32-le"), np.uint32)
        bits = np.uint32(1) << (codes & 31)
        self._letters = np.bitwise_or.reduceat(bits, np.cumsum(lengths) - lengths)

    def within(self, typed: str, distance: int) -> list[tuple[str, int]]:
        bounds = (max(len(typed) - distance, 0), len(typed) + distance + 1)
        first, last = (self._first_of_length[min(length, 99)] for length in bounds)
        own, letters = (
            np.uint32(sum({1 << (ord(one) & 31) for one in typed})),
            self._letters[first:last],
        )
        # A typo adds at most one letter to a word's set of letters, and takes at most one away.
        (near,) = (np.bitwise_count(letters & ~own) <= distance).nonzero()
        near = near[np.bitwise_count(own & ~letters[near]) <= distance]
        matches = process.extract(
            typed,
            self.words[near + first].tolist(),
            scorer=OSA.distance,
            score_cutoff=distance,
            limit=None,
        )
        return [(word, int(typos)) for word, typos, _ in matches]


def only_lacks_accents(typed: str, word: str) -> bool:
    """Many people write so, and hide nothing by it."""
    return (
        len(typed) == len(word)
        and not word.isascii()
        and all(
            one in (other, without_accents(other)) for one, other in zip(typed, word, strict=True)
        )
    )


def first_steps(
    before: str, written: str, meant: str, vowels: str
) -> Iterator[tuple[str, int, int]]:
    """The typos that could begin a difference, with the letters that each takes of each side."""
    if written:
        yield "doubled" if written[0] == before else "added", 1, 0
    if meant:
        dropped = "dropped_vowel" if meant[0] in vowels else "dropped"
        yield "undoubled" if meant[0] == before else dropped, 0, 1
    if written and meant:
        is_a_vowel = written[0] in vowels and meant[0] in vowels
        yield "changed_vowel" if is_a_vowel else "changed", 1, 1
    if len(written) > 1 and written[1::-1] == meant[:2]:
        yield "swapped", 2, 2
