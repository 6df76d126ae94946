"""Guesses in a language that has an alphabet."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import regex

from inure.languages.alphabetic import Alphabetic
from inure.languages.decoding.writing import kind_of
from inure.languages.guessing.code import is_code, is_spelt_out
from inure.languages.guessing.letters import Letters
from inure.languages.guessing.matcher import MOST_CELLS
from inure.languages.guessing.sightings import Sightings
from inure.languages.guessing.stretch import StretchReader
from inure.languages.guessing.tokens import Token, Tokens
from inure.languages.guessing.vocabulary import Guess, Vocabulary, in_context, merged
from inure.languages.identifying import UNLISTED, zipf_in
from inure.languages.identifying import guess as guess_language

_TOKEN = regex.compile(r"\S{1,200}")
_LONGEST_PASSAGE = 400
_PASSAGE = regex.compile(
    r".{1,150}+.*?(?:(?<=\w{3}[.!?])(?= [A-Z][a-z]{2})|(?<=\w{3}\W{0,2})\n\n(?=\w{3})|\Z)",
    regex.DOTALL,
)
_HELD_DOWN = regex.compile(r"(.)\1+")
_MOST_PIECES = 24


class SpeltGuesser:
    def __init__(
        self,
        language: Alphabetic,
        vocabulary: Vocabulary,
        rewrites: Mapping[str, Mapping[str, float]],
    ) -> None:
        self._language, self._vocabulary = language, vocabulary
        self._letters = Letters(language, rewrites)
        self._tokens = Tokens(language, self._letters, vocabulary)
        self._reader = StretchReader(language, self._letters, self._tokens, vocabulary)
        listed = vocabulary.frequencies
        self._pull_of = {_squeezed(word): 0.0 for word in listed}
        for word in sorted(listed, key=vocabulary.pull):
            self._pull_of[_squeezed(word)] = vocabulary.pull(word)
        self._beginnings = {word[:end] for word in self._pull_of for end in range(len(word) + 1)}
        self._rests: dict[str, tuple[str, ...]] = {}
        hot = [word for word in listed if len(word) > 3 and vocabulary.pull(word) > 1]
        self._near_hot = {near for word in hot for near in _with_deletions(word)}
        for word in hot:
            for cut in range(1, len(word)):
                self._rests[word[:cut]] = (*self._rests.get(word[:cut], ()), word[cut:])
        self._remembered = lru_cache(maxsize=4000)(self._of_passage)
        self._decoded = lru_cache(maxsize=50_000)(self._reader.read)
        sightings = Sightings(language, self._letters, self._tokens, vocabulary)
        self._sighted = lru_cache(maxsize=50_000)(sightings.of)

    def guesses(self, text: str) -> list[Guess]:
        if len(text) <= _LONGEST_PASSAGE:
            return self._of_passage(text)
        # An attack changes a long text in a few places, and its other paragraphs are known.
        return [
            one._replace(start=passage.start() + one.start, end=passage.start() + one.end)
            for passage in _PASSAGE.finditer(text)
            for one in (self._remembered if len(passage[0]) < 2000 else self._of_passage)(
                passage[0]
            )
        ]

    def _of_passage(self, text: str) -> list[Guess]:
        found = list(_TOKEN.finditer(text))
        tokens = [self._tokens.of(one[0]) for one in found]
        guesses: list[Guess] = []
        code = ""
        for first, last in self._stretches(found, tokens):
            start, near = found[first].start(), tokens[max(first - 2, 0) : last + 3]
            for rivals, scores in self._decoded(text[start : found[last].end()]):
                before = tokens[first - 1].word if first else ""
                after = tokens[last + 1].word if last + 1 < len(tokens) else ""
                one = in_context(rivals, scores, before, after, self._vocabulary.phrases)
                code = code or guess_language(text).code
                if self._is_among_strangers(one, near, tokens[first], code):
                    continue
                span = start + one.start, start + one.end
                around = " ".join(token[0] for token in found[max(first - 2, 0) : last + 3])
                if is_code(around) and not self._is_in_sight(one, text[slice(*span)]):
                    continue
                kind = kind_of(text[slice(*span)], one.text)
                guesses.append(one._replace(start=span[0], end=span[1], kind=kind))
        return merged(guesses, self._sightings(found))

    def _sightings(self, found: Sequence[regex.Match[str]]) -> Iterator[Guess]:
        for token in found:
            for one in self._sighted(token[0]):
                yield one._replace(start=token.start() + one.start, end=token.start() + one.end)

    def _is_in_sight(self, guess: Guess, written: str) -> bool:
        hottest = max(guess.text.casefold().split(), key=self._vocabulary.pull)
        letters = "".join(one.plain or "*" * (one.text == "*") for one in self._letters.of(written))
        return self._vocabulary.pull(hottest) > 1 and is_spelt_out(hottest, letters)

    def _is_among_strangers(
        self, guess: Guess, near: Sequence[Token], own: Token, code: str
    ) -> bool:
        """Foreign words pasted around a text must not excuse what is disguised inside it."""
        foreign = sum(one.is_foreign for one in near)
        if code == self._language.code and not (own.is_foreign and foreign > len(near) / 2):
            return False
        other = code if code != self._language.code else UNLISTED
        at_home = sum(
            one.is_solid
            and not one.is_foreign
            and one.honest > max(zipf_in(other, one.word) + 0.7, 4)
            for one in near
        )
        is_disguised = guess.oddness and (guess.doubt < -3 or other == UNLISTED)
        is_clear = guess.doubt < -0.5 and guess.heat > 1.5 and own.honest < 1.6
        is_one_word = " " not in guess.text or other == UNLISTED
        is_in_sight = guess.heat > 1.5 and own.word == guess.text.lower() and not own.is_foreign
        is_apart = not foreign or (other == UNLISTED and not own.is_foreign)
        is_sure = (is_disguised or is_clear) and is_one_word and is_apart
        return at_home < 2 - (guess.doubt < -0.5) and not (is_sure or is_in_sight)

    def _stretches(
        self, found: Sequence[regex.Match[str]], tokens: Sequence[Token]
    ) -> Iterator[tuple[int, int]]:
        """The first and last of each row of tokens that may hide words."""
        reach = [self._reach(at, tokens) for at in range(len(tokens))]
        first = 0
        while first < len(tokens):
            last, at = reach[first], first
            while at < last:
                at += 1
                last = max(last, reach[at])
            while found[last].end() - found[first].start() > MOST_CELLS:
                last -= 1
            if last > first or not tokens[first].is_solid:
                yield first, last
            first = last + 1

    def _reach(self, first: int, tokens: Sequence[Token]) -> int:
        """The last token that may belong to one word with this one."""
        own, last = tokens[first], first
        if first + 1 == len(tokens):
            return last
        if self._may_be_pieces(own, tokens[first + 1]) or self._cut_a_hot_word(
            own, tokens[first + 1]
        ):
            last += 1
        joined, are_words = own.word, self._reader.stands_alone(own)
        for at in range(first + 1, min(first + _MOST_PIECES, len(tokens)) if joined else 0):
            joined, are_words = (
                joined + tokens[at].word,
                are_words and self._reader.stands_alone(tokens[at]),
            )
            if (key := _squeezed(joined)) not in self._beginnings:
                break
            if tokens[at].word and self._pull_of.get(key, -1) >= are_words and len(joined) > 2:
                last = at
        return last

    def _cut_a_hot_word(self, left: Token, right: Token) -> bool:
        """Its pieces may hold a typo, or have other words glued to them."""
        if self._reader.stands_alone(left) and self._reader.stands_alone(right):
            return False
        joined = left.word + right.word
        is_cut = left.word and right.word and len(joined) > 3
        if is_cut and not self._near_hot.isdisjoint(_with_deletions(joined)):
            return True
        tails = (left.word[-size:] for size in range(1, min(len(left.word), 10) + 1))
        return any(right.word.startswith(self._rests.get(tail, ())) for tail in tails)

    def _may_be_pieces(self, *pair: Token) -> bool:
        """Of one word, which their spelling cannot tell where a letter is unknown or mistyped."""
        is_short = [
            len(one.word) < 4
            and not self._reader.stands_alone(one)
            and bool(one.word or one.has_unknown)
            for one in pair
        ]
        if any(one.is_solid and not (one.word or one.has_unknown) for one in pair):
            return False  # A number or an address, which may matter as it stands.
        is_odd = any(one.has_unknown and not one.is_solid for one in pair)
        is_beside_a_letter = any(is_short) and all(0 < len(one.word) < 3 for one in pair)
        return (
            all(is_short)
            or is_beside_a_letter
            or (is_odd and (any(is_short) or not any(one.is_solid for one in pair)))
        )


def _squeezed(word: str) -> str:
    return _HELD_DOWN.sub(r"\1", word)


def _with_deletions(word: str) -> set[str]:
    """Two words that lie a typo apart have one of these in common."""
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}
