"""One language's words as the decoder needs them. Scores are on the Zipf scale."""

import math
import unicodedata
from collections.abc import Mapping
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from inure.languages.alphabetic import Alphabetic
from inure.languages.decoding.learnt import Learnt
from inure.languages.frequencies import attested

BILLION = 9.0
"""Takes a Zipf score to the log10 of a probability."""

_COMMON_ENOUGH_TO_BE_A_WORD = 3.3
_RAREST_IN_A_DICTIONARY, _RAREST_WITHOUT_ONE, _MOST_TARGETS = 1.8, 2.0, 110_000
# Word lists hold nearly every pair and triple of letters.
_RAREST_BY_LENGTH = {2: 4.9, 3: 3.4}
_RAREST_ALONE_BY_LENGTH = {2: 5.3, 3: 4.3}
_MOST_IN_THE_TREE = 35_000
"""Where there is no dictionary, rarer words are found only by their plainest spelling."""
_DROPPED_VOWEL, _CONFIRMED, _USUAL = 1.0, -3.0, 0.7


class Alias(NamedTuple):
    word: str
    cost: float


class Tree(NamedTuple):
    """Every beginning of a word."""

    best: dict[str, float]
    """The prior of the likeliest word that begins so."""
    followers: dict[str, str]

    def add(self, priors: Mapping[str, float]) -> None:
        best, followers = self
        for word in sorted(priors, key=priors.__getitem__, reverse=True):
            prior = priors[word]
            while word and best.get(word, -1) < prior:
                before = word[:-1]
                if word not in best:
                    followers[before] = followers.get(before, "") + word[-1]
                best[word] = prior
                word = before


class Lexicon:
    def __init__(self, language: Alphabetic, learnt: Learnt) -> None:
        self.language, self.learnt = language, learnt
        self.letters = frozenset(language.letters)
        self._general, self._dictionary = attested(language.code), language.dictionary()
        self._total = sum(learnt.words.values())
        # A small task says little about frequencies.
        weight = self._total / (self._total + 20_000)
        self._of_task = {
            word: math.log10(
                weight * 1e9 * count / self._total + (1 - weight) * 10 ** self._general.get(word, 0)
            )
            for word, count in learnt.words.items()
        }
        confirmed = (word for meant in learnt.respellings.values() for word in meant.split())
        self.hidden = {
            word: _when_hidden(self.zipf(word)) for word in confirmed if self.letters >= set(word)
        } | _hidden_words(language)
        """The words that people disguise, with their priors."""

    def zipf(self, word: str) -> float:
        return self._of_task.get(word) or self._general.get(word, 0)

    def knows(self, word: str) -> bool:
        return (
            word in self._dictionary
            or self._general.get(word, 0) >= _COMMON_ENOUGH_TO_BE_A_WORD
            or word in self._of_task
            or word in self.hidden
        ) and word not in self.learnt.respellings

    def stands_alone(self, word: str) -> bool:
        """Whether it is unlikely to be a piece of a longer word."""
        if len(word) > 3:
            return self.knows(word)
        if len(word) < 2:
            return word in self.language.one_letter_words
        return word not in self.learnt.respellings and (
            self._general.get(word, 0) >= _RAREST_ALONE_BY_LENGTH[len(word)]
            or word in self.language.stop_words
            or word in self.hidden
            or (len(word) == 3 and word in self._dictionary and self.zipf(word) > 3.5)
        )

    def attraction(self, first: str, second: str) -> float:
        """How many powers of ten likelier the pair is than chance, between 0 and 2.5."""
        lift = self.language.attraction(first, second)
        if count := self.learnt.pairs.get(f"{first} {second}"):
            words = self.learnt.words
            expected = words.get(first, 1) * words.get(second, 1) / max(self._total, 1)
            lift = max(lift, math.log10(1 + count / (expected + 0.2)))
        return min(max(lift, 0), 2.5)

    @cached_property
    def priors(self) -> dict[str, float]:
        """The words that a disguise may hide, with how likely each is to be the one."""
        own = self._own_priors
        return _general_priors(self.language) | own if own else _general_priors(self.language)

    @cached_property
    def aliases(self) -> dict[str, Alias]:
        """Spellings that stand for a word also inside a longer string."""
        clipped = {
            short: Alias(word, _DROPPED_VOWEL)
            for word in sorted(self.hidden, key=lambda word: (self.priors[word], word))
            for at in range(1, len(word) - 1)
            if word[at] in self.language.vowels and len(word) > 3
            if (short := word[:at] + word[at + 1 :]) not in self.priors and not self.knows(short)
        }
        return clipped | {
            written: Alias(meant, _CONFIRMED)
            for written, meant in self.learnt.respellings.items()
            if meant in self.priors and self.letters.issuperset(written)
        }

    @cached_property
    def tree(self) -> Tree:
        tree = Tree({"": BILLION}, {})
        most = None if self._dictionary else _MOST_IN_THE_TREE
        common = dict(islice(_general_priors(self.language).items(), most))
        of_aliases = {
            key: self.priors[one.word] - min(one.cost, 0) for key, one in self.aliases.items()
        }
        tree.add(common | self._own_priors | of_aliases)
        return tree

    @cached_property
    def accented(self) -> dict[str, str]:
        """For a plain letter, those of the alphabet that add a mark to it."""
        found: dict[str, str] = {}
        for letter in self.language.letters:
            if (base := without_accents(letter)) != letter:
                found[base] = found.get(base, "") + letter
        return found

    @cached_property
    def _own_priors(self) -> dict[str, float]:
        of_task = {
            word: zipf
            for word, zipf in self._of_task.items()
            if (len(word) > 3 or word in _general_priors(self.language))
            and self.letters.issuperset(word)
            and word not in self.learnt.respellings
        }
        return of_task | {
            word: max(prior, of_task.get(word, 0)) for word, prior in self.hidden.items()
        }


def without_accents(word: str) -> str:
    plain = unicodedata.normalize("NFD", word.replace("ł", "l"))
    return "".join(letter for letter in plain if not unicodedata.combining(letter))


def _when_hidden(zipf: float) -> float:
    """How often a word is disguised has little to do with how often it is written."""
    return max(min(5.2 + 0.35 * zipf, max(zipf, 2) + 3), zipf + 0.5)


@cache
def _general_priors(language: Alphabetic) -> dict[str, float]:
    """The commonest first."""
    general, dictionary = attested(language.code), language.dictionary()
    is_spelt, rarest = (
        frozenset(language.letters).issuperset,
        _RAREST_IN_A_DICTIONARY if dictionary else _RAREST_WITHOUT_ONE,
    )
    priors = {
        word: zipf
        for word, zipf in islice(general.items(), _MOST_TARGETS)
        if zipf >= rarest and (zipf >= 3 or not dictionary or word in dictionary) and is_spelt(word)
        if len(word) > 3
        or zipf >= _RAREST_BY_LENGTH.get(len(word), BILLION)
        or (word in dictionary if len(word) == 3 else word in language.one_letter_words)
    }
    # An apostrophe parts a string, so wouldn't is known by its wouldn.
    negated = (word for word in language.stop_words if word.endswith("n't"))
    return priors | {
        word[:-2]: general[word] for word in sorted(negated) if word[:-2] not in priors
    }


@cache
def _hidden_words(language: Alphabetic) -> dict[str, float]:
    general, dictionary = attested(language.code), language.dictionary()
    listed, priors = language.hidden_words(), {}
    for word, is_usual in listed.items():
        stems = (word, word[:-1]) if word[-1] in language.vowels and len(word) > 4 else (word,)
        for form in (stem + ending for stem in stems for ending in language.endings):
            zipf = general.get(form, 0)
            if zipf >= (1.5 if form in dictionary else 2.3) and form not in language.stop_words:
                priors[form] = min(_when_hidden(zipf), zipf + 2.3) + _USUAL * is_usual / 2
    return priors | {
        word: _when_hidden(general.get(word, 0)) + _USUAL * is_usual
        for word, is_usual in listed.items()
    }
