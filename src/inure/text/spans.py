"""Edits as spans of the original string. Text outside a span is never rebuilt."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import Any, NamedTuple

import regex

Texts = tuple[str, ...]
"""One model input: a text, or the two halves of a pair."""

TEXT_FIELDS = ("text", "text_pair")
ADVERSARIAL_FIELDS = ("adversarial", "adversarial_pair")
RESTORED_FIELDS = ("restored", "restored_pair")
_PIECE = regex.compile(r"\p{Han}|[^\s\p{Han}]+|\s+")


class Word(NamedTuple):
    text: str
    start: int
    end: int
    segment: int


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str
    kind: str
    segment: int = 0
    confidence: float | None = None


Edits = tuple[Edit, ...]


def overlaps(one: Edit, other: Edit) -> bool:
    return one.segment == other.segment and one.start < other.end and other.start < one.end


def words_changed(original: str, replacement: str) -> int:
    """What one edit costs of a budget: each word that it spans, and each that it adds.

    A word that is cut into pieces is still one word.
    """
    old, new = len(original.split()), len(replacement.split())
    if old == 1 and (new < 2 or sum(map(str.isalnum, replacement)) <= _most_letters(original)):
        return 1
    return max(old, new, 1)


def _most_letters(word: str) -> int:
    """In one disguise of a word, such as its pinyin or a letter held down."""
    return 2 * len(word) + 6


def edit_text(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for edit in sorted(edits):
        if edit.start < position:
            raise ValueError(f"{edit} overlaps another edit")
        pieces += [text[position : edit.start], edit.replacement]
        position = edit.end
    return "".join([*pieces, text[position:]])


def edit_texts(texts: Texts, edits: Edits) -> Texts:
    return tuple(
        edit_text(text, [edit for edit in edits if edit.segment == segment])
        for segment, text in enumerate(texts)
    )


def around(word: Word, edits: Edits, text: str) -> tuple[str, str]:
    """The edited text before and after a word that none of `edits` touches."""
    own = [edit for edit in edits if edit.segment == word.segment]
    before = edit_text(text[: word.start], [edit for edit in own if edit.start < word.start])
    return before, edit_text(text, own)[len(before) + len(word.text) :]


def differences(old: str, new: str, kind: str, segment: int = 0) -> Iterator[Edit]:
    """The edits, of whole words or Chinese characters, that turn one text into the other."""
    old_pieces, new_pieces = _PIECE.findall(old), _PIECE.findall(new)
    offsets = [0, *accumulate(map(len, old_pieces))]
    for tag, start, end, first, last in SequenceMatcher(None, old_pieces, new_pieces).get_opcodes():
        if tag != "equal":
            yield Edit(offsets[start], offsets[end], "".join(new_pieces[first:last]), kind, segment)


def edits_between(old: Texts, new: Texts, kind: str) -> Edits:
    segment_texts = enumerate(zip(old, new, strict=True))
    return tuple(
        edit for segment, (a, b) in segment_texts for edit in differences(a, b, kind, segment)
    )


def named(fields: tuple[str, str], texts: Texts) -> dict[str, Any]:
    return dict(zip(fields, texts, strict=False))


def edit_records(texts: Texts, edits: Iterable[Edit]) -> list[dict[str, Any]]:
    """The stored form of edits, in reading order."""
    return [
        {
            "field": TEXT_FIELDS[edit.segment],
            "start": edit.start,
            "end": edit.end,
            "original": texts[edit.segment][edit.start : edit.end],
            "replacement": edit.replacement,
            "kind": edit.kind,
            **({} if edit.confidence is None else {"confidence": round(edit.confidence, 3)}),
        }
        for edit in sorted(edits, key=lambda edit: (edit.segment, edit.start))
    ]
