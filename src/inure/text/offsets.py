"""Edits of an edited text, told as edits of the original."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from inure.text.spans import Edit, edit_text


class Draft:
    """A text after any rounds of edits, and the edits that lead there from the original."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.edits: list[Edit] = []

    def apply(self, edits: Sequence[Edit]) -> bool:
        """Whether there were any. They are in order."""
        if edits:
            self.edits = _composed(self.text, self.edits, edits)
            self.text = edit_text(self.text, edits)
        return bool(edits)


def placements(edits: Sequence[Edit]) -> tuple[list[tuple[int, int]], list[int]]:
    """Where each replacement lies in the edited text, and how far the first n edits shift it."""
    shifts = [0, *accumulate(len(one.replacement) - (one.end - one.start) for one in edits)]
    return [
        (one.start + shifts[at], one.end + shifts[at + 1]) for at, one in enumerate(edits)
    ], shifts


def spans_before(
    edits: Sequence[Edit], spans: Iterable[tuple[int, int]]
) -> Iterator[tuple[int, int, int, int]]:
    """Each span of the edited text, widened to whole replacements: in the original, and in it."""
    placed, shifts = placements(edits)
    starts, ends = [start for start, _ in placed], [end for _, end in placed]
    for start, end in spans:
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        if first < last:
            start, end = min(start, starts[first]), max(end, ends[last - 1])
        yield start - shifts[first], end - shifts[max(first, last)], start, end


def _composed(edited: str, first: Sequence[Edit], second: Sequence[Edit]) -> list[Edit]:
    """The edits that do what `first` did to give `edited`, and then `second`. Both are in order."""
    if not first or not second:
        return [*first, *second]
    groups: list[tuple[list[int], list[Edit]]] = []
    for edit, span in zip(second, spans_before(first, (one[:2] for one in second)), strict=True):
        if groups and span[2] < groups[-1][0][3]:
            groups[-1][0][1::2] = span[1::2]
            groups[-1][1].append(edit)
        else:
            groups.append((list(span), [edit]))
    merged, at = [], 0
    for (start, end, low, high), edits in groups:
        while at < len(first) and first[at].end <= start:
            merged.append(first[at])
            at += 1
        within = []
        while at < len(first) and first[at].start < end:
            within.append(first[at])
            at += 1
        moved = (one._replace(start=one.start - low, end=one.end - low) for one in edits)
        parts = [*within, *edits]
        confidence = min(1.0 if one.confidence is None else one.confidence for one in parts)
        merged.append(
            Edit(start, end, edit_text(edited[low:high], moved), parts[0].kind, 0, confidence)
        )
    return [*merged, *first[at:]]
