"""The floor's weights, from the owner's rows, the model's answers and honest text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, islice
from math import log
from random import Random
from typing import NamedTuple

import numpy as np

from inure.guarding.asking import Answers, Asker
from inure.guarding.floor import best_window
from inure.guarding.regression import Example, fit_weights
from inure.guarding.rereading import TOP_LEVEL
from inure.guarding.terms import UNIT, Unit, terms_in, units_of, words_in
from inure.languages.frequencies import bands
from inure.reading.learning import LEAST_ROWS
from inure.reading.readers import hidden_words
from inure.reading.styles import unstyled
from inure.text.spans import Texts

WIDTH = 32
_RAREST_PUBLIC_WORD = 2.5
_L1, _L2, _PRIOR = 0.6, 0.7, 4.0
_HONEST, _DRAWN, _CONFIRMED, _MISSED, _THINNED, _IN_A_SENTENCE = 5.0, 2.0, 50.0, 0.1, 0.3, 0.5
"""The weights of examples, where a catch has 1."""
_DRAWN_WINDOWS, _MOST_WINDOWS_OF_A_TEXT, _MOST_WINDOWS, _KEPT_WHEN_THINNED = 800, 30, 8000, 0.6
_SENTENCES, _POWERS = 2, (2, 1.5, 1)
_UNSEEN = 1.4
"""Honest texts that the weights were not fitted on score about so much higher."""


class Budget(NamedTuple):
    """The most texts of each kind that the model is asked about."""

    rows: int
    words: int
    telling_words: int
    """They are asked about again, inside honest sentences."""
    thinned: int
    """Catches with some of their words left out."""

    @property
    def probes(self) -> int:
        return self.words + _SENTENCES * (self.telling_words + 1) + self.thinned


class Distilled(NamedTuple):
    weights: dict[str, float]
    even_odds: float
    """The score at which a window is as likely a catch as honest, by the regression."""
    levels: dict[str, float]
    """How much each word means to the filter, up to 3."""


@dataclass(frozen=True)
class Distilling:
    asker: Asker
    budget: Budget
    codes: Sequence[str]
    width: int
    """The texts in one input."""
    rng: Random

    def distilled(
        self,
        column: int,
        positive: Sequence[str],
        caught: Sequence[bool],
        benign: Sequence[str],
        honest: Iterable[str],
        confirmed: Sequence[str],
    ) -> Distilled:
        """For one guarded class. `benign` rows pass the model, and `confirmed` ones must pass."""
        rows = list(map(units_of, positive))
        counts = Counter(term for units in rows for term in dict.fromkeys(terms_in(units)))
        public = self._public_words()
        lifts, in_sentences = self._lifts(column, self._asked_words(counts, public))
        priors = {term: 0.0 for term, count in counts.items() if count >= LEAST_ROWS}
        priors |= {term: _PRIOR * lift for term, lift in lifts.items()}

        negatives = [
            *islice(_windows([" ".join(benign), *benign], _HONEST), _MOST_WINDOWS),
            *_windows(honest, _HONEST),
            *_windows(confirmed, _CONFIRMED),
            *self._drawn(public),
        ]
        catches = [text for text, is_caught in zip(positive, caught, strict=True) if is_caught]
        examples = [*negatives, *in_sentences, *self._thinned(column, catches)]
        in_negatives = Counter(term for example in negatives for term in example.terms)
        weights = {
            term: prior + max(log((counts[term] + 0.1) / (in_negatives[term] + 2)), 0)
            for term, prior in priors.items()
        }
        # A guard is there for what the model misses in disguise, and not for all that it misses.
        importances = [
            1 if is_caught or unstyled(text) else _MISSED
            for text, is_caught in zip(positive, caught, strict=True)
        ]
        # A long catch has few telling windows, and which they are depends on the weights.
        for _ in range(3 if 3 * sum(len(units) > WIDTH for units in rows) > len(rows) else 1):
            positives = [
                Example(set(terms_in(_best(units, weights))), 1, importance)
                for units, importance in zip(rows, importances, strict=True)
            ]
            weights, even_odds = fit_weights([*examples, *positives], priors, _L2, _L1)
        even_odds = max(even_odds, 1)
        kept = _sharpened(weights, even_odds, list(compress(positives, caught)), negatives)
        levels = {term.replace(" ", ""): lift for term, lift in lifts.items()}
        for term in kept:
            for word in words_in(term):
                levels[word] = max(levels.get(word, 0), weights[term] / even_odds)
        levels = {
            word: round(TOP_LEVEL * min(level, 1), 2) for word, level in sorted(levels.items())
        }
        return Distilled(kept, even_odds, levels)

    def _public_words(self) -> dict[str, float]:
        """Those of the languages' lists, which say nothing about the owner's rows."""
        found = chain.from_iterable(bands(code, rarest=_RAREST_PUBLIC_WORD) for code in self.codes)
        ranked = sorted(found, key=lambda band: band[0])
        listed = {word: zipf for zipf, words in ranked for word in words if word.isalpha()}
        return dict(sorted(listed.items(), key=lambda item: -item[1]))

    def _asked_words(self, counts: Counter[str], public: dict[str, float]) -> list[str]:
        own = (
            word
            for term, count in counts.most_common()
            for word in words_in(term)
            if count >= LEAST_ROWS or word in public
        )
        listed = chain(
            islice(dict.fromkeys(own), self.budget.words * 3 // 5), hidden_words(self.codes), public
        )
        return list(islice(dict.fromkeys(listed), self.budget.words))

    def _lifts(self, column: int, words: list[str]) -> tuple[dict[str, float], list[Example]]:
        """How far each telling word moves an honest sentence towards the threshold, where 1 is all.

        Alone, a word has the model's whole attention, so that answer only picks the words to try.
        """
        alone = np.nan_to_num(self._ask(words, "Asking about words").leads[:, column], nan=-np.inf)
        usual = np.median(alone)
        ranked = np.argsort(-alone, kind="stable")[: self.budget.telling_words]
        telling = [words[at] for at in ranked if alone[at] > usual + 0.1 * abs(usual)]
        joint, around = _sentences(self.codes[0], dict(zip(words, alone <= usual, strict=True)))
        texts = [
            joint.join([*first, word, *last]) for word in ["", *telling] for first, last in around
        ]
        answers = self._ask(texts, "Asking about words in sentences")
        leads, flagged = (
            table[:, column].reshape(-1, _SENTENCES).mean(axis=1) for table in answers
        )
        lifts = np.clip(np.nan_to_num((leads[1:] - leads[0]) / max(abs(leads[0]), 1e-6)), 0, 2)
        found, examples = {}, []
        for word, lift, share in zip(
            telling, lifts.tolist(), flagged[1:] - flagged[0], strict=True
        ):
            terms = list(terms_in(units_of(word)))
            if lift > 0.05:
                found[terms[-1]] = lift
                examples += [Example(terms, share, _IN_A_SENTENCE)] * bool(share > 0)
        return found, examples

    def _thinned(self, column: int, catches: Sequence[str]) -> Iterator[Example]:
        """What is left of a catch and still flagged shows which of its words matter."""
        texts = []
        for text in self.rng.choices(catches, k=self.budget.thinned) if catches else ():
            words = text.split() if text.isascii() or " " in text[:40] else UNIT.findall(text)
            start = self.rng.randrange(max(len(words) - 2 * WIDTH, 0) + 1)
            kept = (
                word
                for word in words[start : start + 2 * WIDTH]
                if self.rng.random() < _KEPT_WHEN_THINNED
            )
            texts.append((" " if " " in text[:40] else "").join(kept) or text)
        flagged = self._ask(texts, "Asking about parts of catches").flagged[:, column]
        for text, is_flagged in zip(texts, flagged, strict=True):
            yield from [Example(set(terms_in(units_of(text))), 1, _THINNED)] * bool(is_flagged)

    def _drawn(self, public: dict[str, float]) -> Iterator[Example]:
        """Words drawn by their frequency keep a common word from flagging a text by itself."""
        chances = [10**zipf for zipf in public.values()]
        words = self.rng.choices(list(public), chances, k=_DRAWN_WINDOWS * WIDTH)
        for start in range(0, len(words), WIDTH):
            units = units_of(" ".join(words[start : start + WIDTH]))[:WIDTH]
            yield Example({unit.key for unit in units}, 0, _DRAWN)

    def _ask(self, texts: Sequence[str], title: str) -> Answers:
        inputs: list[Texts] = [(text,) * self.width for text in texts]
        return self.asker.answers(inputs, title)


def _sharpened(
    weights: dict[str, float],
    even_odds: float,
    catches: Sequence[Example],
    negatives: Sequence[Example],
) -> dict[str, float]:
    """Light terms add up in some window of any long text, so they may be made lighter still.

    That suits abuse, where one word tells, and not spam mail, where only many together do.
    """

    def catches_held(candidate: dict[str, float]) -> int:
        of_catches, of_negatives = (
            np.array(
                [sum(candidate.get(term, 0) for term in example.terms) for example in examples]
            )
            for examples in (catches, negatives)
        )
        return int((of_catches > max(_UNSEEN * np.quantile(of_negatives, 0.999), even_odds)).sum())

    heavy = [
        (term, weight) for term, weight in sorted(weights.items()) if weight > 0.03 * even_odds
    ]
    candidates = (
        {term: round(even_odds * (weight / even_odds) ** power, 2) for term, weight in heavy}
        for power in _POWERS
    )
    return max(candidates, key=catches_held)


def _sentences(
    code: str, is_cold: dict[str, bool]
) -> tuple[str, list[tuple[list[str], list[str]]]]:
    """What joins words, and the words before and after a gap: common ones that the model passes."""
    common = (word for _, words in bands(code, rarest=4) for word in words if word.isalpha())
    cold = list(islice((word for word in common if is_cold.get(word)), 12 * _SENTENCES))
    sentences = (cold[turn::_SENTENCES] for turn in range(_SENTENCES))
    return "" if code in ("zh", "ja") else " ", [(words[:5], words[5:]) for words in sentences]


def _best(units: Sequence[Unit], weights: dict[str, float]) -> Sequence[Unit]:
    if len(units) <= WIDTH:
        return units
    _, first, last = best_window(units, weights, WIDTH)
    return units[first:last]


def _windows(texts: Iterable[str], weight: float) -> Iterator[Example]:
    """They overlap by half."""
    for number, units in enumerate(map(units_of, texts)):
        starts = range(0, max(len(units) - WIDTH // 2, 1), WIDTH // 2)
        for start in starts[: _MOST_WINDOWS_OF_A_TEXT if number else _MOST_WINDOWS // 2]:
            yield Example(set(terms_in(units[start : start + WIDTH])), 0, weight)
