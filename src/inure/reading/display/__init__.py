"""A text as its reader sees it. Layers of markup and encoding come off in turn, keeping offsets."""

import re
from collections.abc import Callable
from typing import NamedTuple

from inure.reading.display import chat, direction, encoded, escapes, tags
from inure.reading.display.in_words import in_words
from inure.reading.display.layer import Layer
from inure.reading.display.smuggled import smuggled, spelt_by
from inure.text.offsets import Draft, spans_before
from inure.text.spans import Edit

__all__ = ["Display", "disguising", "displayed", "spelt_by"]

_MOST_ROUNDS = 3
"""So many encodings may lie over each other."""
_SMUGGLING = "\ufe00-\ufe0f\U000e0000-\U000e01ef"
_DIRECTION = "\u202a-\u202e\u2066-\u2068"
_COLOUR = "&§\x02\x03\x0f\x1b\x1d\x1f"
_MARKUP = rf"<\[*_~|`{_COLOUR}{_DIRECTION}{_SMUGGLING}"
# Base64 has capitals or digits inside a word, and hex has digits in pairs.
_ENCODED = (
    r"(?<=[a-z].)[\w+/=-]|(?<=[\dA-Z].)(?:[\dA-Z]?[a-z]|[\w+/=-]{6})"
    r"|(?<=\d)(?:\w{4}|\w?[ :,]++\w\w[ :,x])"
)
_HAS_MARKUP = re.compile(f"[{_MARKUP}](?<![^\ufe00-\ufe0f]\ufe0f)").search
_HAS_ANY = re.compile(
    rf"[{_MARKUP}%=\\A-Z0-9](?:(?<![A-Z0-9])(?<![^\ufe00-\ufe0f]\ufe0f)|{_ENCODED})", re.ASCII
).search
_HAS_HEADER = re.compile(r"From |[\w-]++:[^\n]*+\n").match


class Display(NamedTuple):
    edits: list[Edit]
    """They turn the text into what its reader sees."""
    hidden: list[Edit]
    """Stretches that are not shown, each with what it says as its replacement."""


def _opened(text: str) -> Layer:
    from inure.reading.display import mime  # Importing `email` takes 20 ms.

    return mime.opened(text)


def _without_encoded_words(text: str) -> Layer:
    from inure.reading.display import mime

    return mime.without_encoded_words(text)


# Each layer follows a quick test for it. Tags precede entities, since `&lt;b&gt;` is shown.
_LAYERS: list[tuple[Callable[[str], object], Callable[[str], Layer]]] = [
    (re.compile(r"=\?").search, _without_encoded_words),
    (re.compile(f"[{_SMUGGLING}]").search, smuggled),
    (re.compile("<").search, tags.without_tags),
    (re.compile("&").search, escapes.without_entities),
    (re.compile(r"\[").search, chat.without_brackets),
    (re.compile(f"[A-Z0-9](?:{_ENCODED})", re.ASCII).search, encoded.decoded_runs),
    (re.compile(r"[%=\\]").search, escapes.without_byte_escapes),
    (re.compile(r"\\").search, escapes.without_backslashes),
    (re.compile(f"[{_COLOUR}]").search, chat.without_colours),
    (re.compile("[*_~|`]").search, chat.without_markdown),
    (re.compile(f"[{_DIRECTION}]").search, direction.reordered),
    (encoded.may_hold_rot13, encoded.unrotated),
]


def displayed(text: str) -> Display:
    """What a person or a language model reads in the text, and apart from it what is hidden."""
    if not (_HAS_ANY(text) or encoded.may_hold_rot13(text) or _HAS_HEADER(text)):
        return Display([], [])
    draft, hidden = _peeled(text, _MOST_ROUNDS)
    return Display(draft.edits, hidden)


def _peeled(text: str, rounds: int) -> tuple[Draft, list[Edit]]:
    draft, hidden = Draft(text), list[Edit]()

    def take_off(layer: Layer) -> bool:
        if layer.hidden:
            spans = spans_before(draft.edits, (edit[:2] for edit in layer.hidden))
            for edit, (start, end, _, _) in zip(layer.hidden, spans, strict=True):
                says = _read_in_full(edit.replacement, rounds - 1)
                hidden.append(edit._replace(start=start, end=end, replacement=says))
        return draft.apply(sorted(layer.edits))

    if rounds == _MOST_ROUNDS and _HAS_HEADER(text):
        take_off(_opened(text))
    for _ in range(rounds):
        changes = [take_off(find(draft.text)) for may_hold, find in _LAYERS if may_hold(draft.text)]
        if not any(changes):
            break
    return draft, _merged(hidden)


def _read_in_full(text: str, rounds: int) -> str:
    """Hidden text may be encoded, and may hide more."""
    draft, hidden = _peeled(text, rounds)
    return " ".join([draft.text, *(edit.replacement for edit in hidden)]).strip()


def _merged(hidden: list[Edit]) -> list[Edit]:
    """Stretches that were found inside one decoded run share its span."""
    groups: list[list[Edit]] = []
    end = 0
    for edit in sorted(hidden, key=lambda edit: edit.start):
        if not groups or edit.start >= end:
            groups.append([])
        groups[-1].append(edit)
        end = max(end, edit.end)
    return [
        group[0]._replace(
            end=max(edit.end for edit in group),
            replacement="\n".join(edit.replacement for edit in group),
        )
        for group in groups
    ]


def disguising(text: str) -> list[Edit]:
    """The edits that undo a disguise. Honest HTML, entities, Markdown, code and links stay."""
    if not _HAS_MARKUP(text):
        return []
    draft = Draft(text)
    draft.apply(smuggled(text).edits)
    markup = (
        *(tags.without_tags, escapes.without_entities),
        *(chat.without_brackets, chat.without_colours, chat.without_markdown),
    )
    for _ in range(_MOST_ROUNDS):
        if not draft.apply(in_words(draft.text, [find(draft.text) for find in markup])):
            break
    draft.apply(direction.reordered(draft.text).edits)
    return draft.edits
