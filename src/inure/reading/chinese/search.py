"""The arcs of a text: its words as written, and a search of the trie for those that it may hide."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from math import inf
from typing import NamedTuple

from inure.languages.chinese.script import in_simplified_set, in_traditional_set
from inure.languages.chinese.vocabulary import LONGEST_WORD, UNLISTED, Vocabulary
from inure.reading.chinese.channel import Channel, Score
from inure.reading.chinese.steps import Steps, Swap
from inure.reading.chinese.tokens import Token
from inure.yielding import yield_point

# These bound the work for each token.
_MOST_PREFIXES, _MOST_ARCS = 300, 12


class Arc(NamedTuple):
    start: int
    end: int
    light: float
    heavy: float
    word: str
    swaps: tuple[Swap, ...]
    scores: tuple[Score, ...]
    """The parts of `light` and `heavy`."""


def arc_of(start: int, end: int, word: str, swaps: tuple[Swap, ...], *scores: Score) -> Arc:
    light = heavy = 0.0
    for score in scores:
        light, heavy = light + score.light, heavy + score.heavy
    return Arc(start, end, light, heavy, word, swaps, scores)


_Prefix = tuple[str, int, float, tuple[Swap, ...], tuple[Score, ...], int]
"""The start of a word: its text, end and heavy score, its swaps, their scores, and its guesses."""


class Search:
    def __init__(self, vocabulary: Vocabulary, channel: Channel) -> None:
        self._vocabulary, self._channel = vocabulary, channel
        self._word = lru_cache(maxsize=100_000)(self._score_word)
        self._further = channel.score(("further swap", 1))

    def arcs(self, tokens: Sequence[Token], most_behind: float = 0.7) -> list[Arc]:
        """Disguised words come only if their best path is near to the best one as written."""
        steps = Steps(tokens, self._channel)
        arcs = list(self._as_written(tokens, steps))
        before, after = _viterbi(arcs, len(tokens))
        for start in range(len(tokens)):
            yield_point()
            least = after[0] - before[start] - most_behind
            found = [
                arc
                for arc in (*self._whole(start, steps), *self._spelt(start, steps, least, after))
                if arc.heavy + after[arc.end] >= least
            ]
            if len(found) > _MOST_ARCS:
                found.sort(key=lambda arc: (-arc.heavy - after[arc.end], arc.word))
            arcs += found[:_MOST_ARCS]
        return list(self._in_plain_forms(arcs, tokens, steps)) if steps.forms else arcs

    def _score_word(self, word: str, is_disguised: bool) -> Score:
        vocabulary = self._vocabulary
        watched = "bundled" if vocabulary.is_bundled else "watched"
        return self._channel.score(
            ("word", round(vocabulary.scores.get(word, UNLISTED), 1)),
            ("character", len(word)),
            ("disguised single character", is_disguised and len(word) == 1),
            (watched, is_disguised * vocabulary.watched.get(word, 0)),
        )

    def _as_written(self, tokens: Sequence[Token], steps: Steps) -> Iterator[Arc]:
        known = self._vocabulary.scores
        for start in range(len(tokens)):
            if start in steps.kept:
                end, score = steps.kept[start]
                yield Arc(start, end, score.light, score.heavy, "", (), (score,))
            word = ""
            for end, character in enumerate(steps.own[start : start + LONGEST_WORD], start + 1):
                if not character:
                    break
                word += character
                if word in known or end == start + 1:
                    score = self._word(word, False)
                    yield Arc(start, end, score.light, score.heavy, word, (), (score,))

    def _in_plain_forms(
        self, arcs: list[Arc], tokens: Sequence[Token], steps: Steps
    ) -> Iterator[Arc]:
        """A word as written loses its marks, and may lose its traditional forms."""
        is_mixed = any(
            in_simplified_set(token.plain) and not in_traditional_set(token.plain)
            for token in tokens
            if token.kind == "han"
        )
        old = self._channel.score(("traditional", 1), ("traditional among simplified", is_mixed))
        for arc in arcs:
            start, end, _, _, word, swaps, _ = arc
            forms = () if swaps else _with_forms((), start, end, steps)
            if any(tokens[at].text != tokens[at].plain for at, _, _ in forms):
                yield arc._replace(swaps=forms)
                continue
            yield arc
            if forms:
                yield arc_of(start, end, word, forms, self._word(word, True), old)

    def _whole(self, start: int, steps: Steps) -> Iterator[Arc]:
        """Words that are disguised as a whole, and a filler between words."""
        if start in steps.fillers:
            yield arc_of(start, start + 1, "", ((start, start + 1, ""),), steps.fillers[start][1])
        for end, word, score in steps.words.get(start, ()):
            yield arc_of(start, end, word, ((start, end, word),), score, self._word(word, True))

    def _spelt(
        self, start: int, steps: Steps, least: float, after: Sequence[float]
    ) -> Iterator[Arc]:
        """Breadth first, the words whose scores come to `least` with that of the text `after`."""
        vocabulary = self._vocabulary
        prefixes: list[_Prefix] = []
        longer = (grown for prefix in prefixes for grown in self._grown(prefix, steps))
        for prefix in islice(
            chain(self._firsts(start, steps, least, after), longer), _MOST_PREFIXES
        ):
            word, end, heavy, swaps, scores, guesses = prefix
            if word in vocabulary.followers:
                prefixes.append(prefix)
            if swaps and word in vocabulary.targets:
                score = self._word(word, True)
                is_told = not guesses or (word in vocabulary.watched and guesses < len(word))
                if is_told and heavy + score.heavy + after[end] >= least:
                    swaps = _with_forms(swaps, start, end, steps)
                    yield arc_of(start, end, word, swaps, *scores, score)

    def _firsts(
        self, start: int, steps: Steps, least: float, after: Sequence[float]
    ) -> Iterator[_Prefix]:
        """A word's first characters: the one written, and options that fit the next one.

        Where the text as written reads badly, the likeliest options are tried whatever follows.
        """
        own, leaders = steps.own, self._vocabulary.leaders
        if own[start]:
            yield own[start], start + 1, 0.0, (), (), 0
        for end, (options, likeliest), context, is_a_guess in steps.swaps[start]:
            is_plain = end < len(own) and own[end]
            needed = least - after[end + 1] - context.heavy if is_plain else -inf
            tried = {meant for bound, meant in likeliest if bound >= needed}
            for at in steps.past_fillers(end):
                tried |= options.keys() & leaders.get(own[at], ())
            for meant in sorted(tried):
                score, swaps = options[meant], ((start, end, meant),)
                yield meant, end, context.heavy + score.heavy, swaps, (context, score), is_a_guess

    def _grown(self, prefix: _Prefix, steps: Steps) -> Iterator[_Prefix]:
        """By one character, which fillers may come before."""
        begun, first, heavy, swaps, scores, guesses = prefix
        allowed = self._vocabulary.followers[begun]
        further = (self._further,) if swaps and any(meant for _, _, meant in swaps) else ()
        for at in steps.past_fillers(first):
            if at > first:
                score = steps.fillers[at - 1][0]
                heavy, swaps, scores = (
                    heavy + score.heavy,
                    (*swaps, (at - 1, at, "")),
                    (*scores, score),
                )
            if (own := steps.own[at]) in allowed:
                yield begun + own, at + 1, heavy, swaps, scores, guesses
            # In a run of emoji each may be a filler, so only the first two are tried as more.
            if at > first + 1 and at in steps.fillers:
                continue
            for end, (options, _), context, is_a_guess in steps.swaps[at]:
                fitting = (
                    self._vocabulary.watched_followers.get(begun, ()) if is_a_guess else allowed
                )
                base = heavy + context.heavy + (self._further.heavy if further else 0)
                for meant in sorted(options.keys() & fitting):
                    score, made = options[meant], (*swaps, (at, end, meant))
                    parts = (*scores, context, score, *further)
                    yield begun + meant, end, base + score.heavy, made, parts, guesses + is_a_guess


def _with_forms(swaps: tuple[Swap, ...], start: int, end: int, steps: Steps) -> tuple[Swap, ...]:
    """The rest of a disguised word loses its marks and traditional forms too."""
    swapped = {at for first, last, _ in swaps for at in range(first, last)}
    rest = (at for at in range(start, end) if at in steps.forms and at not in swapped)
    return (*swaps, *(steps.forms[at] for at in rest))


def _viterbi(arcs: Sequence[Arc], length: int) -> tuple[list[float], list[float]]:
    """The best heavy score of a path to each position, and of one from it."""
    before, after = [0.0] + [-inf] * length, [-inf] * length + [0.0]
    for start, end, _, score, _, _, _ in arcs:
        before[end] = max(before[end], before[start] + score)
    for start, end, _, score, _, _, _ in reversed(arcs):
        after[start] = max(after[start], after[end] + score)
    # No word as written begins or ends among letters, so those positions borrow a score.
    for at in range(1, length):
        if before[at] == -inf:
            before[at] = before[at - 1]
        if after[length - at] == -inf:
            after[length - at] = after[length - at + 1]
    return before, after
