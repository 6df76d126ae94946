"""Reads one doubtful stretch as words of the vocabulary, and says how far-fetched that is."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
import regex

from inure.languages.alphabetic import Alphabetic
from inure.languages.english.words import in_case_of
from inure.languages.guessing.letters import Character, Letters, Sort
from inure.languages.guessing.matcher import MOST_CELLS, Matcher, Path, Step
from inure.languages.guessing.tokens import EDGES, Token, Tokens
from inure.languages.guessing.vocabulary import BILLION, Guess, Vocabulary, by_chance

_TURNED = "ɐɔǝɟƃɥᴉıɾʞɯɹʇʌʍʎ∀ƎℲ⅁Ԁ⊥∩⅄"
_TURNED_BACK = str.maketrans(f"{_TURNED}qbpdun", "acefghiijkmrtvwyaefgptuybqdpnu")
_OVERRIDE, _OVERRIDDEN = "\u202e", regex.compile("\u202e([^\u202c]*)\u202c?")
_HEAD_START = 2.0
"""How much less likely than the string as written a guess may be, beyond its word's pull."""
_JUNK, _MORE_JUNK, _TWO_WORDS, _ALL_MASKED, _NO_LETTER = 2.0, 0.6, 1.5, 9.0, 3.0
_ONE_TYPO, _SLIP_IN_A_RUN, _TYPOS_A_LETTER = 2.6, 1.0, 0.55
_DRAWN, _DRAWN_A_LETTER = 2.7, 0.85
_RIVALS, _LISTED, _LOOSE_SIGN = 5, 1.01, 2.0

Span = tuple[int, int]


class Rivals(NamedTuple):
    """For one span, the worst first."""

    guesses: tuple[Guess, ...]
    scores: tuple[float, ...]


class _Stretch(NamedTuple):
    characters: Sequence[Character]
    offsets: Sequence[int]
    path: Path


class StretchReader:
    def __init__(
        self, language: Alphabetic, letters: Letters, tokens: Tokens, vocabulary: Vocabulary
    ) -> None:
        self._language, self._letters, self._tokens, self._vocabulary = (
            language,
            letters,
            tokens,
            vocabulary,
        )
        own = frozenset(language.letters + "'")
        listed = {
            word: zipf for word, zipf in vocabulary.frequencies.items() if own.issuperset(word)
        }
        self._costs = {word: BILLION - vocabulary.prior(word) for word in listed}
        self._matcher = Matcher(self._costs or {language.letters[0]: BILLION}, letters.dropping)
        self._zipfs = np.array([listed.get(word, 0) for word in self._matcher.words])
        self._pulls = np.array([vocabulary.pull(word) for word in self._matcher.words])
        self._own_costs = np.array([self._costs.get(word, BILLION) for word in self._matcher.words])

    def stands_alone(self, token: Token) -> bool:
        """Word lists hold most letters and syllables."""
        if len(token.word) == 1:
            return token.word in self._language.one_letter_words
        return token.is_solid and (len(token.word) > 3 or token.honest > 7.4 - len(token.word))

    def read(self, text: str) -> tuple[Rivals, ...]:
        found = list(self._forwards(text))
        is_turned = any(one in _TURNED for one in text)
        if not is_turned and _OVERRIDE not in text:
            return tuple(found)
        turned = text.translate(_TURNED_BACK) if is_turned else text
        best = max((one.scores[0] for one in found if is_turned), default=-BILLION)
        for other in (
            (turned[::-1], turned)
            if is_turned
            else (_OVERRIDDEN.sub(lambda at: at[1][::-1], text),)
        ):
            # The mark makes it a plain disguise, and keeps it from being a word as written.
            for rivals, scores in self._forwards(f"{other[:1]}\u200b{other[1:]}"):
                if rivals[0].end - rivals[0].start >= len(other.strip(EDGES)) and scores[0] > best:
                    whole = (one._replace(start=0, end=len(text)) for one in rivals)
                    best, found = scores[0], [Rivals(tuple(whole), scores)]
        return tuple(found)

    def _forwards(self, text: str) -> Iterator[Rivals]:
        characters = self._letters.of(text)
        if len(characters) > MOST_CELLS:
            return
        offsets = [0, *accumulate(len(one.text) for one in characters)]
        tokens = {
            (first, last): self._tokens.of(text[offsets[first] : offsets[last]])
            for first, last in _runs(characters, set(Sort) - {Sort.SPACE})
        }
        kept, leads = list(self._as_written(text, characters, offsets, tokens)), []
        for first, last in tokens:
            junk = [_junk(characters, at) for at in range(first, last)]
            kept += junk[1:]
            sums = accumulate(step.cost for step in junk[:-1])
            leads += [Step(first, end, None, cost) for end, cost in enumerate(sums, first + 1)]
        cells, arcs = [one.cell for one in characters], self._letters.arcs(characters)
        path = self._matcher.path(cells, arcs, kept, leads)

        def is_space(step: Step) -> bool:
            return not step.word and characters[step.start].sort is Sort.SPACE

        for steps in (list(group) for gap, group in groupby(path.steps, is_space) if not gap):
            own = [
                one for (first, _), one in tokens.items() if steps[0].start <= first < steps[-1].end
            ]
            if any(step.word for step in steps) and not (len(own) == 1 and own[0].is_solid):
                rivals = self._rivals(_Stretch(characters, offsets, path), steps, own)
                # A misspelling that the vocabulary holds may still stand for the word itself.
                pairs = zip(*rivals, strict=True)
                if others := [
                    one for one in pairs if one[0].text != text[one[0].start : one[0].end]
                ]:
                    yield Rivals(*zip(*others, strict=True))

    def _as_written(
        self,
        text: str,
        characters: Sequence[Character],
        offsets: Sequence[int],
        tokens: Mapping[Span, Token],
    ) -> Iterator[Step]:
        for first, last in _runs(characters, {Sort.SPACE}):
            yield Step(first, last, None, 0)
        for (first, last), token in tokens.items():
            is_in_sight = self._holds_a_hot_word(text[offsets[first] : offsets[last]], token)
            handicap = 0 if token.is_solid else BILLION if is_in_sight else _HEAD_START
            yield Step(first, last, None, BILLION - token.honest + handicap)
        for first, last in _runs(characters, {Sort.LETTER}):
            if (first, last) not in tokens and last - first > 2:
                run = self._tokens.of_run(text[offsets[first] : offsets[last]].lower())
                yield Step(first, last, None, BILLION - run.honest + _HEAD_START)

    def _holds_a_hot_word(self, text: str, token: Token) -> bool:
        """In plain sight, but perhaps not as the model would know it."""
        return (
            not token.is_solid
            and token.word in text.lower()
            and self._vocabulary.pull(token.word) > 0.3
        )

    def _rivals(self, stretch: _Stretch, steps: list[Step], tokens: Sequence[Token]) -> Rivals:
        """For one or more tokens that the path reads as words."""
        (characters, offsets, path), vocabulary = stretch, self._vocabulary
        total, worded = sum(step.cost for step in steps), [step for step in steps if step.word]
        first = next((step.start for step in steps if step.word), 0)
        for side in () if vocabulary.minds_edges else (0, -1):
            while not steps[side].word and not steps[side].cost:
                steps.pop(side)
        inside = [one for step in worded for one in characters[step.start : step.end]]
        junk = sum(step.cost for step in steps if not step.word)
        oddness = _oddness(inside, len(tokens))
        has_loose_sign = 1 < len(tokens) < 4 and any(
            one.is_solid and (one.has_unknown or not one.word) for one in tokens
        )
        honest = BILLION + sum(one.honest - BILLION for one in tokens)
        oddness *= honest < _LISTED or len(tokens) > 1 or not tokens[0].is_foreign
        honest += _TWO_WORDS * (len(tokens) > 1 and all(map(self.stands_alone, tokens)))
        as_typos = self._zipfs - self._matcher.reaching(path, first, steps[-1].end)
        as_typos[~self._matcher.begins_at(path, first, steps[-1].end)] = -np.inf
        written = "".join(one.text for one in characters[steps[0].start : steps[-1].end])
        span, guesses, scores = (offsets[steps[0].start], offsets[steps[-1].end]), [], []
        for words, more in self._choices(path, worded):
            # What it costs to make each word into what was written.
            changes = [
                step.cost + more - self._costs[word]
                for step, word in zip(worded, words, strict=True)
            ]
            hottest = max(range(len(words)), key=lambda at: vocabulary.pull(words[at]))
            pull, letters = vocabulary.pull(words[hottest]), len(words[hottest])
            allowed = (
                _SLIP_IN_A_RUN if len(words) > 1 else max(_ONE_TYPO, _TYPOS_A_LETTER * letters)
            )
            signs = sum(one.sort is not Sort.LETTER for one in inside)
            far = max(sum(changes) - allowed - 0.9 * signs, 0)
            # An honest typo may be of a cooler word, but nobody sets out to disguise one.
            cooler = as_typos[self._pulls < pull - 1].max(initial=-np.inf) - 4 * oddness
            boost = sum(vocabulary.prior(word) - vocabulary.frequencies[word] for word in words)
            doubt = max(honest, cooler) - (BILLION - total - more) + boost * (1 - oddness / 2) + far
            if len(steps) > 1:
                # A long word is seldom there by chance, whatever is glued to it. A short one is.
                in_sight = 0.05 * junk + min(
                    by_chance(len(word)) + 1.3 * change * (word not in written.lower())
                    for word, change in zip(words, changes, strict=True)
                    if vocabulary.pull(word) >= min(pull, 1.5)
                )
                is_changed = changes[hottest] > 0.5 and words[hottest] not in written.lower()
                if is_changed and oddness < 1 and (len(words) > 1 or junk > 1):
                    doubt = max(doubt, in_sight - 2 * oddness)
                doubt = min(doubt, in_sight) if honest < _LISTED else doubt
            if words == [tokens[0].word] and self._holds_a_hot_word(written, tokens[0]):
                doubt = min(doubt, 0)
            doubt += _NO_LETTER * (not any(one.sort in (Sort.LETTER, Sort.ODD) for one in inside))
            is_patched = sum(changes) > len(tokens) - 0.3 and all(map(self.stands_alone, tokens))
            doubt += _NO_LETTER * (is_patched and len(tokens) < 4)
            # An emoji or a sign between words is a letter only where most of the others show.
            showing = sum(any(one == own.plain for own in inside) for one in words[hottest])
            if has_loose_sign and 2 * showing <= letters and sum(changes) > len(tokens) + 0.2:
                doubt = max(doubt, _LOOSE_SIGN)
            own = characters[worded[hottest].start : worded[hottest].end]
            is_close = sum(changes) < max(_DRAWN, _DRAWN_A_LETTER * letters)
            is_drawn = letters > 2 and is_close and self._letters.shape.search(written)
            is_varied = len({one.text for one in own}) > 3
            doubt += _ALL_MASKED * (
                (_is_all_masked(own) and not (is_drawn and is_varied))
                or (_is_mostly_signs(own, letters) and not is_drawn)
            )
            shown = _written_out(steps, words, characters, "" if vocabulary.minds_case else written)
            heat = vocabulary.heat.get(words[hottest], 0.0)
            odd = max(oddness, bool(is_drawn)) * (min(letters, len(inside)) > 2)
            guesses.append(Guess(*span, shown, float(doubt), heat, odd))
            scores.append(BILLION - total - more - far)
        return Rivals(tuple(guesses), tuple(scores))

    def _choices(self, path: Path, worded: Sequence[Step]) -> list[tuple[list[str], float]]:
        """The path's words; or for a single word its closest rivals, and what each costs more."""
        if len(worded) > 1:
            return [([step.word or "" for step in worded], 0.0)]
        (step,), matcher = worded, self._matcher
        costs = matcher.reaching(path, step.start, step.end) + self._own_costs
        costs[~matcher.begins_at(path, step.start, step.end)] = np.inf
        near = np.flatnonzero(costs < step.cost + 3)
        best = near[np.argsort(costs[near], kind="stable")[:_RIVALS]]
        return [([matcher.words[at]], float(costs[at]) - step.cost) for at in best]


def _oddness(inside: Sequence[Character], tokens: int) -> float:
    ends = {at for at in (0, len(inside) - 1) if inside[at].text in f"{EDGES}#@/-•"}
    sorts = {one.sort for at, one in enumerate(inside) if one.text not in "'’" and at not in ends}
    if Sort.ODD in sorts or Sort.UNSEEN in sorts or tokens > 2:
        return 1.0
    return 0.7 if Sort.DIGIT in sorts or Sort.SIGN in sorts else 0.0


def _is_all_masked(inside: Sequence[Character]) -> bool:
    """A row of stars or of one emoji fits any word, and shows none."""
    signs = [one.text for one in inside if one.sort in (Sort.ODD, Sort.SIGN) and not one.plain]
    is_repeated = len(set(signs)) < len(signs) - 1 or all(one.text.isascii() for one in inside)
    return is_repeated and bool(signs) and not any(one.text.isalpha() for one in inside)


def _is_mostly_signs(inside: Sequence[Character], letters: int) -> bool:
    """As code is. A mask repeats one sign, and keeps the first letter."""
    if any(one.sort is Sort.ODD for one in inside):
        return False
    real = sum(one.sort is Sort.LETTER for one in inside)
    signs = {one.text for one in inside if one.sort is Sort.SIGN and not one.plain}
    opens_with_a_sign = inside[0].text in signs - {"*"} and letters < 5
    return (
        opens_with_a_sign
        or (real < 2 and len(inside) < letters)
        or (real < 2 and bool(signs - {"*", "#", ".", "-"}))
        or (not real and inside[0].sort is Sort.SIGN and inside[0].text not in "@$")
    )


def _runs(characters: Sequence[Character], sorts: set[Sort]) -> Iterator[Span]:
    for is_inside, group in groupby(enumerate(characters), lambda one: one[1].sort in sorts):
        if is_inside:
            places = [at for at, _ in group]
            yield places[0], places[-1] + 1


def _junk(characters: Sequence[Character], at: int) -> Step:
    """One character as belonging to no word."""
    one, before = characters[at], characters[at - 1] if at else None
    if one.sort is Sort.UNSEEN:
        cost = 0.1
    elif one.text in EDGES:
        cost = 0.0
    elif one.text in "#@_*~":
        cost = 0.3
    elif before and (
        before.text.lower() == one.text.lower() or before.sort is one.sort is Sort.DIGIT
    ):
        cost = _MORE_JUNK
    else:
        cost = _JUNK if one.text.isalpha() else 1.0
    return Step(at, at + 1, None, cost)


def _written_out(
    steps: Sequence[Step], words: Sequence[str], characters: Sequence[Character], written: str
) -> str:
    """The words, with those leftovers between them that may mean something themselves."""
    remaining, pieces = iter(words), []
    for is_word, group in groupby(steps, lambda step: bool(step.word)):
        own = list(group)
        if is_word:
            pieces += [in_case_of(written, next(remaining)) for _ in own]
            continue
        left = "".join(
            one.text
            for one in characters[own[0].start : own[-1].end]
            if one.sort is not Sort.UNSEEN
        )
        pieces += [left] * (len(set(filter(str.isalnum, left))) > 2)
    return " ".join(pieces)
