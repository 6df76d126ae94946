"""The stage that reads doubtful strings as the worst words that they could be."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from inure.languages.guessing.vocabulary import Guess, Guesser
from inure.runtime.stages import Reading
from inure.text.spans import Edit, Edits, Texts, edit_texts

_MOST_DOUBTS = (0.0, 1.0, 2.5)
"""A reading for each, or one far-fetched decoy would raise the price of all the other guesses."""
_WARM, _AS_HOT, _A_TYPO, _HEAT_FOR_A_DOUBT = 0.4, 1.0, 0.25, 0.2
_OTHER_GUESS_IN_A_DISGUISED_TEXT = 1.0
_CHARACTERS_FOR_AN_ODDITY = 200
"""A long honest text holds a few."""

Found = Sequence[tuple[int, Guess]]
"""Each guess with the text of the input that it is in."""


@dataclass(frozen=True)
class Guessing:
    guesser: Guesser
    heat: Mapping[str, float]
    price: float
    toll: float
    identity: str
    name = "guesses"

    def fingerprint(self) -> str:
        return self.identity

    def readings(
        self, inputs: Sequence[Texts], earlier: Sequence[list[Reading]]
    ) -> list[list[Reading]]:
        return [self._with_guesses(texts, own) for texts, own in zip(inputs, earlier, strict=True)]

    def _with_guesses(self, texts: Texts, earlier: list[Reading]) -> list[Reading]:
        found = [(at, one) for at, text in enumerate(texts) for one in self.guesser.guesses(text)]
        if not found:
            return earlier
        # Whoever plainly hides one word has probably hidden others.
        is_disguised = any(
            one.oddness * (1 + (one.heat > _WARM)) >= 1 and one.doubt < -2 for _, one in found
        )
        better = self._hotter_than(earlier[-1].edits, found, texts)
        readings = {reading.texts: reading for reading in earlier}
        toll, restored = self._toll(found, sum(map(len, texts))), earlier[-1].edits
        warm = [self._warm_only(texts, better, restored)] if toll else []
        for reading in (*warm, *self._by_doubt(texts, better, restored, is_disguised)):
            readings.setdefault(reading.texts, reading)
        return [one._replace(price=one.price - toll) for one in readings.values()]

    def _hotter_than(self, restored: Edits, found: Found, texts: Texts) -> Found:
        """The restorer knows more words and their context, so it keeps what is no worse."""
        heats = [np.full(len(text) + 1, -np.inf) for text in texts]
        for edit in restored:
            words = edit.replacement.casefold().split()
            heat = max([_WARM, *(self.heat.get(word, 0.0) - _AS_HOT for word in words)])
            heats[edit.segment][edit.start : edit.end] = heat if words else -np.inf
        return [(at, one) for at, one in found if one.heat > heats[at][one.start : one.end].max()]

    def _by_doubt(
        self, texts: Texts, found: Found, restored: Edits, is_disguised: bool
    ) -> Iterator[Reading]:
        lenience, least = _OTHER_GUESS_IN_A_DISGUISED_TEXT * is_disguised, -float("inf")
        doubted = [(at, one._replace(doubt=one.doubt - lenience)) for at, one in found]
        worthy = [(at, one) for at, one in doubted if one.doubt <= 0 or _may_repay(one)]
        for most in _MOST_DOUBTS:
            chosen = [(at, one) for at, one in worthy if one.doubt <= most]
            new = [one.heat for _, one in chosen if one.doubt > least]
            if sum(max(heat, 0) for heat in new) > _WARM or (new and is_disguised and not most):
                yield self._reading(texts, chosen, restored)
            least = most

    def _warm_only(self, texts: Texts, found: Found, restored: Edits) -> Reading:
        """Cold words that are mended would dilute the others, and some are mended wrongly."""
        warm = [(at, one) for at, one in found if one.heat > 0 and one.doubt <= 0]
        return self._reading(texts, warm, tuple(one for one in restored if self._heat_of(one) > 0))

    def _heat_of(self, edit: Edit) -> float:
        words = edit.replacement.casefold().split()
        return max((self.heat.get(word, 0.0) for word in words), default=float("inf"))

    def _reading(self, texts: Texts, chosen: Found, restored: Edits) -> Reading:
        guessed = _last_of_each_place(
            [Edit(one.start, one.end, one.text, one.kind, at) for at, one in chosen]
        )
        edits = (*guessed, *_clear_of(guessed, restored, texts))
        doubt = max([0, *(one.doubt for _, one in chosen)])
        return Reading(edit_texts(texts, edits), "guessed", edits, self.price * doubt * (1 + doubt))

    def _toll(self, found: Found, characters: int) -> float:
        """No reading of a disguise is sure, and an attacker searches for the one that errs."""
        sure = [one for _, one in found if one.doubt < -1]
        oddness = sum(
            max(one.oddness, _A_TYPO) if one.heat > _WARM else one.oddness // 1 / 2 for one in sure
        )
        # Honest writers make one or two slips, in words of any heat.
        slips = sum(0 < one.heat <= _WARM and one.oddness < 1 for one in sure)
        oddness += _A_TYPO * max(slips - 1, 0)
        return self.toll * min(oddness / max(characters / _CHARACTERS_FOR_AN_ODDITY, 1) / 2, 1)


def _may_repay(guess: Guess) -> bool:
    """A word can lift the evidence only so far, which the price of its doubt may outweigh."""
    return guess.heat > _HEAT_FOR_A_DOUBT * (1 + guess.doubt * (1 + guess.doubt))


def _last_of_each_place(edits: Sequence[Edit]) -> list[Edit]:
    kept: list[Edit] = []
    for edit in edits:
        while kept and kept[-1].segment == edit.segment and kept[-1].end > edit.start:
            kept.pop()
        kept.append(edit)
    return kept


def _clear_of(guessed: Sequence[Edit], others: Edits, texts: Texts) -> Iterator[Edit]:
    taken = [bytearray(len(text) + 1) for text in texts]
    for edit in guessed:
        taken[edit.segment][edit.start : edit.end] = b"\1" * (edit.end - edit.start)
    return (
        one
        for one in others
        if 1 not in taken[one.segment][one.start : max(one.end, one.start + 1)]
    )
