"""A text as a guard reads it: displayed, with the watched words that it may hide put in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from inure.guarding.terms import UNIT, Unit, units_of
from inure.reading.candidates import Candidate
from inure.reading.display import displayed
from inure.reading.learnt import Learnt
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
_EVEN, _SURE, _USUAL_WORDS, _USUAL_CHARACTERS = 0.5, 0.9, 20, 250
_UNDERSCORED = regex.compile(r"(?<!\w)\w*_\w*")
_RIVAL_WORDS = 15_000
"""Other words matter only as rivals of the watched ones, and fewer make the search faster."""


def guard_readers(codes: Sequence[str], learnt: Learnt, watched: Mapping[str, float]) -> Readers:
    """An evader hides the words that mean most to the filter, far more often than the others."""
    boosts = {word: _MOST_BOOST * (level / TOP_LEVEL) ** 1.5 for word, level in watched.items()}
    return Readers(codes, learnt, boosts, size=_RIVAL_WORDS)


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


@dataclass(frozen=True)
class Rereader:
    readers: Readers | None
    """None leaves doubtful strings as they are written."""
    watched: Mapping[str, float]
    least_probability: float
    """Of a watched word that is put in. Even odds suffice where it is no mere typo."""

    def rereadings(self, text: str, written: Sequence[Unit]) -> Iterator[Rereading]:
        """None for most honest texts. What is hidden from the eye is read apart."""
        shown, hidden = displayed(text)
        is_mail = bool(hidden and parsed_mail(text))
        if found := self._restored("restored", text, shown, written):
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
            if found := self._restored("hidden", text, alone, written):
                # A person reads mail, so its hidden text is not worth a query.
                yield found._replace(recovered=0) if is_mail else found

    def _restored(
        self, kind: str, text: str, first: Sequence[Edit], written: Sequence[Unit]
    ) -> Rereading | None:
        draft = Draft(text)
        draft.apply(first)
        shown = draft.text
        draft.apply(styled := unstyled(shown))
        chosen = self._chosen(draft.text) if self.readers else []
        before = draft.text
        draft.apply(chosen)
        if not draft.edits:
            return None
        units = units_of(draft.text)
        recovered = self._recovered(before, chosen, styled)
        if first:
            # Most models take an underscore for a letter, so markup made of it hides a word too.
            seen = {
                unit.key
                for unit in (units_of(_UNDERSCORED.sub(" ", text)) if "_" in text else written)
            }
            recovered += sum(map(self._worth, {unit.key for unit in units_of(shown)} - seen))
        # A long honest text holds a few strings that look like disguises.
        recovered /= max(len(units) / _USUAL_WORDS, 1)
        shares = _shares(draft.text, chosen)
        return Rereading(kind, draft.text, draft.edits, units, shares, recovered)

    def _recovered(self, text: str, chosen: Sequence[Edit], styled: Sequence[Edit]) -> float:
        # Honest writers style or space out a whole text, and an evader picks the words that matter.
        spaced = (edit for edit in chosen if " " in text[edit.start : edit.end])
        in_style = sum(len(edit.replacement) for edit in (*styled, *spaced))
        if in_style > _MOSTLY * sum(map(str.isalpha, text)):
            return 0
        plain = (edit.replacement for edit in styled)
        recovered = sum(self._worth(word) + _ODD_WORD * word.isascii() for word in plain)
        for edit in chosen:
            probability, written = edit.confidence or 1, text[edit.start : edit.end]
            is_odd = probability > _SURE and not _is_a_typo(written, edit.replacement)
            recovered += probability * self._worth(edit.replacement)
            recovered += _ODD_WORD if is_odd else _ANY_WORD * (probability > _SURE)
        return recovered

    def _worth(self, word: str) -> float:
        """Most words move a model a little, and that should not add up."""
        return self._level(word) ** 2 / TOP_LEVEL

    def _level(self, word: str) -> float:
        return self.watched.get(word.strip().casefold(), 0)

    def _chosen(self, text: str) -> list[Edit]:
        """Among candidates that overlap, the one that is likely and means much to the filter."""
        assert self.readers
        worthy: list[tuple[float, Candidate]] = []
        # Among many strings some look like a watched word by chance, so each needs longer odds.
        chances = max(len(text) / _USUAL_CHARACTERS, 1)
        for found in self.readers.candidates(text):
            odds_against = chances * (1 - found.probability) / found.probability
            found = found._replace(probability=1 / (1 + odds_against))
            level = self._level(found.text)
            least = self.least_probability
            if least > _EVEN and not _is_a_typo(text[found.start : found.end], found.text):
                least = _EVEN
            if found.probability >= (least if level else max(least, _EVEN)):
                worthy.append((found.probability * (1 + level) ** 2, found))
        taken, chosen = bytearray(len(text)), []
        for _, found in sorted(worthy, reverse=True):
            start, end, _, _ = found
            if 1 not in taken[start:end]:
                taken[start:end] = b"\1" * (end - start)
                chosen.append(found)
        return as_edits(text, chosen)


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
