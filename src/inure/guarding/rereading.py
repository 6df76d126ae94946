"""A text as a guard reads it: displayed, with the watched words that it may hide put in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from inure.guarding.terms import UNIT, Unit, units_of
from inure.reading.candidates import Candidate
from inure.reading.display import displayed
from inure.reading.learnt import Learnt
from inure.reading.reader import Effort
from inure.reading.readers import Readers
from inure.reading.styles import unstyled
from inure.reading.writing import as_edits
from inure.text.mail import parsed_mail
from inure.text.offsets import Draft, placements
from inure.text.spans import Edit

TOP_LEVEL, _MOST_BOOST = 2.5, 2.5
_ANY_WORD, _ODD_WORD, _MOSTLY = 0.2, 1.0, 0.75
_A_MESSAGE = 10.0
"""What reading a message recovers by itself, which puts it ahead of honest texts of other kinds."""
_EVEN, _LIKELY, _SURE = 0.5, 0.7, 0.9
_USUAL_WORDS, _USUAL_CHARACTERS = 20, 250
_PROSE = (0.2, 0.6)
"""Between these shares of plain words, a text goes from no prose to prose."""
_WORD = re.compile(r"\w+")
_EFFORT = Effort(words=15_000, slack=1, reads_handles=True)
"""Other words matter only as alternatives to the watched ones, and fewer make the search faster."""


def guard_readers(codes: Sequence[str], learnt: Learnt, watched: Mapping[str, float]) -> Readers:
    """An evader hides the words that mean most to the filter, far more often than the others."""
    boosts = {word: _MOST_BOOST * (level / TOP_LEVEL) ** 1.5 for word, level in watched.items()}
    return Readers(codes, learnt, boosts, effort=_EFFORT)


class Rereading(NamedTuple):
    kind: str
    text: str
    edits: Sequence[Edit]
    """From the written text to this one."""
    units: Sequence[Unit]
    shares: Sequence[float]
    """How sure the reader is of each unit, or nothing where it is sure of all."""
    recovered: float
    """How much the words mean to the filter that only this reading has."""
    is_decoration: bool = False
    """Whether the whole text is in one style, which is no sign of evasion."""


@dataclass(frozen=True)
class Rereader:
    readers: Readers | None
    """None leaves doubtful strings as they are written."""
    watched: Mapping[str, float]
    least_probability: float
    """Of a watched word that is put in. Even odds suffice where it is no mere typo."""

    def rereadings(self, text: str) -> Iterator[Rereading]:
        """None for most honest texts. What is hidden from the eye is read apart."""
        shown, hidden = displayed(text)
        is_mail = bool(hidden and parsed_mail(text))
        if found := self._restored("restored", text, shown):
            if is_mail:  # Hidden filler dilutes a message, so to drop it is to recover something.
                dropped = sum(len(edit.replacement.split()) for edit in hidden)
                found = found._replace(recovered=found.recovered + _A_MESSAGE + _ANY_WORD * dropped)
            yield found
        if hidden:
            # All else goes, so that it neither dilutes the hidden text nor comes between its parts.
            ends = [*(edit.start for edit in hidden[1:]), len(text)]
            alone = [
                edit._replace(
                    start=edit.start if at else 0, end=end, replacement=f"{edit.replacement} "
                )
                for at, (edit, end) in enumerate(zip(hidden, ends, strict=True))
            ]
            if found := self._restored("hidden", text, alone):
                # A person reads mail, so its hidden text is not worth a query.
                yield found._replace(recovered=0) if is_mail else found

    def _restored(self, kind: str, text: str, first: Sequence[Edit]) -> Rereading | None:
        draft = Draft(text)
        draft.apply(first)
        shown = draft.text
        draft.apply(styled := unstyled(shown))
        plain = draft.text
        chosen = self._chosen(plain) if self.readers else []
        if not (draft.edits or chosen):
            return None
        # A long honest text holds a few strings that look like disguises.
        length = max(len(UNIT.findall(plain)) / _USUAL_WORDS, 1)
        recovered = sum(self._recovered(plain, found) for found in chosen)
        # Honest writers style or space out a whole text, and an evader picks the words that matter.
        spaced = [found for found in chosen if " " in plain[found.start : found.end]]
        in_style = sum(len(edit.replacement) for edit in styled)
        in_style += sum(len(found.text) for found in spaced)
        is_decoration = in_style > _MOSTLY * sum(map(str.isalpha, plain))
        if is_decoration and recovered / length < _ODD_WORD / 2:
            chosen = spaced  # In plain letters, nobody would be asked about the other guesses.
        draft.apply(edits := as_edits(plain, chosen))
        if not draft.edits:
            return None
        recovered += sum(self._worth(edit.replacement) + _ODD_WORD for edit in styled)
        if first:
            recovered += sum(self._worth(word) + _ANY_WORD for word in _words(shown) - _words(text))
        if self.readers:  # Code and other languages look disguised, however much is restored.
            share = self.readers.share_plain(draft.text)
            recovered *= float(np.interp(share, _PROSE, (0.1, 1)))
        units, shares = units_of(draft.text), _shares(draft.text, edits)
        return Rereading(
            kind, draft.text, draft.edits, units, shares, recovered / length, is_decoration
        )

    def _recovered(self, text: str, found: Candidate) -> float:
        start, end, meant, probability = found
        is_odd = probability > _SURE and not _is_a_typo(text[start:end], meant)
        return probability * (self._worth(meant) + (_ODD_WORD if is_odd else _ANY_WORD))

    def _worth(self, word: str) -> float:
        """Most words move a model a little, and that should not add up."""
        return self._level(word) ** 2 / TOP_LEVEL

    def _level(self, word: str) -> float:
        return self.watched.get(word.strip().casefold(), 0)

    def _chosen(self, text: str) -> list[Candidate]:
        """Among candidates that overlap, the one that is likely and means much to the filter."""
        assert self.readers
        worthy: list[tuple[float, Candidate]] = []
        # Among many strings some look like a watched word by chance, so each needs longer odds.
        chances = max(len(text) / _USUAL_CHARACTERS, 1)
        for _, group in groupby(sorted(self.readers.candidates(text)), attrgetter("start")):
            candidates = [(found, self._level(found.text)) for found in group]
            for found, level in candidates:
                # It does not matter whether idiotc is idiot or idiotic.
                alike = (word.probability for word, other in candidates if other >= level / 2 > 0)
                pooled = min(sum(alike), 1) or found.probability
                probability = pooled / (pooled + chances * (1 - pooled))
                if probability >= self._least(text[found.start : found.end], found.text, level):
                    worth = found.probability * (1 + level) ** 2
                    worthy.append((worth, found._replace(probability=probability)))
        taken, chosen = bytearray(len(text)), []
        for _, found in sorted(worthy, reverse=True):
            start, end, _, _ = found
            if 1 not in taken[start:end]:
                taken[start:end] = b"\1" * (end - start)
                chosen.append(found)
        return chosen

    def _least(self, written: str, meant: str, level: float) -> float:
        """The probability that a word needs. A long shot is taken only for one that means much."""
        least = self.least_probability
        least = least if _is_a_typo(written, meant) else min(least, _EVEN)
        return max(least, _LIKELY * (1 - level / TOP_LEVEL))


def _words(text: str) -> set[str]:
    """As most models part them: an underscore joins, and an invisible character does not."""
    return set(_WORD.findall(text.casefold()))


def _is_a_typo(written: str, meant: str) -> bool:
    """Honest writers make these, and seldom put signs or another alphabet into a word."""
    return written.isalpha() and (written.isascii() or not meant.isascii())


def _shares(text: str, edits: Sequence[Edit]) -> list[float]:
    if all((edit.confidence or 1) > _SURE for edit in edits):
        return []
    sure = [1.0] * len(text)
    for edit, (start, end) in zip(edits, placements(edits)[0], strict=True):
        sure[start:end] = [min((edit.confidence or 1) / _SURE, 1)] * (end - start)
    return [sure[unit.start()] for unit in UNIT.finditer(text)]
