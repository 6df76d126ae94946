"""A text as a guard reads it: displayed, with the watched words that it may hide put in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from inure.guarding.terms import UNIT, Unit, units_of
from inure.reading.candidates import Candidate
from inure.reading.display import displayed
from inure.reading.readers import Readers
from inure.reading.styles import unstyled
from inure.reading.writing import as_edit
from inure.text.mail import parsed_mail
from inure.text.offsets import Draft, placements
from inure.text.spans import Edit

_ANY_WORD, _MOSTLY = 0.05, 0.8
_A_MESSAGE = 10.0
"""What reading a message recovers by itself, which puts it ahead of honest texts of other kinds."""
_LEAST_PROBABILITY, _SURE = 0.1, 0.9
"""Of a watched word that is put in, and of any other."""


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
                # A person reads mail, so its hidden text must not displace the shown reading.
                yield found._replace(recovered=0) if is_mail else found

    def _restored(
        self, kind: str, text: str, first: Sequence[Edit], written: Sequence[Unit]
    ) -> Rereading | None:
        draft = Draft(text)
        draft.apply(first)
        shown = draft.text
        draft.apply(styled := unstyled(shown))
        chosen = self._chosen(draft.text) if self.readers else []
        draft.apply(chosen)
        if not draft.edits:
            return None
        units = units_of(draft.text)
        recovered = sum(
            (self._level(edit.replacement) + _ANY_WORD) * (edit.confidence or 1) for edit in chosen
        )
        if first:
            decoded = {unit.key for unit in units_of(shown)}.difference(
                unit.key for unit in written
            )
            recovered += sum(self._level(word) + _ANY_WORD for word in decoded)
        if styled:
            # Honest writers style a whole text, and an evader styles the words that matter.
            plain_share = max(1 - len(styled) / (_MOSTLY * len(units_of(shown)) + 1e-9), 0)
            recovered += min(2 * plain_share, 1) * sum(
                self._level(edit.replacement) + _ANY_WORD for edit in styled
            )
        return Rereading(
            kind, draft.text, draft.edits, units, _shares(draft.text, chosen), recovered
        )

    def _level(self, word: str) -> float:
        return self.watched.get(word.strip().casefold(), 0)

    def _chosen(self, text: str) -> list[Edit]:
        """Among candidates that overlap, the one that is likely and means much to the filter."""
        assert self.readers
        worthy: list[tuple[float, Candidate]] = []
        for found in self.readers.candidates(text):
            level = self._level(found.text)
            if found.probability >= (_LEAST_PROBABILITY if level else _SURE):
                worthy.append((found.probability * (1 + level) ** 2, found))
        taken, chosen = bytearray(len(text)), []
        for _, found in sorted(worthy, reverse=True):
            start, end, _, _ = found
            if 1 not in taken[start:end]:
                taken[start:end] = b"\1" * (end - start)
                chosen.append(as_edit(text, found))
        return sorted(chosen)


def _shares(text: str, edits: Sequence[Edit]) -> list[float]:
    if all((edit.confidence or 1) > _SURE for edit in edits):
        return []
    sure = [1.0] * len(text)
    for edit, (start, end) in zip(edits, placements(edits)[0], strict=True):
        sure[start:end] = [min((edit.confidence or 1) / _SURE, 1)] * (end - start)
    return [sure[unit.start()] for unit in UNIT.finditer(text)]
