"""Edits that make a text what the eye sees: overrides of direction applied, hidden text removed."""

from collections.abc import Iterator

import regex

from inure.languages.english.lookalikes import INVISIBLE
from inure.text.offsets import Draft
from inure.text.spans import Edit

_LRE, _RLE, _PDF, _LRO, _RLO = "\u202a\u202b\u202c\u202d\u202e"
_LRI, _RLI, _FSI, _PDI = "\u2066\u2067\u2068\u2069"
_OPENERS = _LRE + _RLE + _LRO + _RLO + _LRI + _RLI + _FSI
_DEEPEST = 125
"""As in Unicode's bidirectional algorithm."""
_ANY = regex.compile(r"[\u202a-\u202e\u2066-\u2069\U000E0000-\U000E01EF]|[\uFE00-\uFE0F]{3}|<!--")
# A flag of England, Scotland or the like is spelt in tag characters.
_HIDDEN = regex.compile(
    r"🏴[\U000E0061-\U000E007A]{2}[\U000E0030-\U000E0039\U000E0061-\U000E007A]{1,3}\U000E007F"
    r"(*SKIP)(*FAIL)|[\U000E0000-\U000E007F]+|[\uFE00-\uFE0F\U000E0100-\U000E01EF]{3,}"
)
_COMMENT_IN_A_WORD = regex.compile(r"(?<=\w)(?:<!--[^<>]{0,80}-->)++(?=\w)")
_INVISIBLE_IN_A_WORD = regex.compile(
    rf"(?<=[A-Za-z'])[{INVISIBLE}--[\xad\u202a-\u202e\u2066-\u2069]]++(?=[A-Za-z'])", regex.V1
)
_PIECE = regex.compile(rf"[{_OPENERS}{_PDF}{_PDI}]|[^{_OPENERS}{_PDF}{_PDI}]+")
_LINE = regex.compile(r"[^\n\r\u2029]+")
_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_GRAPHEME = regex.compile(r"[\p{Any}][\p{M}\p{Emoji_Modifier}]*+(?:\u200d\p{So}\uFE0F?)*+")
_MIRRORED = str.maketrans("()[]{}<>", ")(][}{><")


def edits(text: str) -> list[Edit]:
    if (text.isascii() and "<!--" not in text) or not _ANY.search(text):
        return []
    draft = Draft(text)
    draft.apply(_removals(_HIDDEN, draft.text, "hidden-text"))
    draft.apply(_removals(_COMMENT_IN_A_WORD, draft.text, "markup"))
    draft.apply(_reorderings(draft.text))
    return draft.edits


def invisible_in_words(text: str) -> list[Edit]:
    """For when the decoder is done, since until then one may stand for a space."""
    return [] if text.isascii() else _removals(_INVISIBLE_IN_A_WORD, text, "invisible")


def _removals(pattern: regex.Pattern[str], text: str, kind: str) -> list[Edit]:
    return [Edit(found.start(), found.end(), "", kind, 0, 1.0) for found in pattern.finditer(text)]


def spelt_by(hidden: str) -> str:
    """What tag characters, or variation selectors that stand for bytes, say."""
    codes = map(ord, "".join(_HIDDEN.findall(hidden)))
    firsts = ((0xE0100, 16), (0xE0000, 0), (0xFE00, 0))
    values = (next(code - at + more for at, more in firsts if code >= at) for code in codes)
    return bytes(values).decode(errors="replace")


def _reorderings(text: str) -> list[Edit]:
    return [edit for line in _LINE.finditer(text) for edit in _in_line(line[0], line.start())]


def _in_line(line: str, offset: int) -> Iterator[Edit]:
    groups: list[tuple[str, list[tuple[str, bool]]]] = []
    start = 0
    for piece in [*_PIECE.finditer(line), *[None] * _DEEPEST]:
        found, end = (piece[0], piece.end()) if piece else (_PDF, len(line))
        if found in (*_OPENERS,):
            start = start if groups else end - 1
            if len(groups) < _DEEPEST:
                groups.append((found, []))
        elif groups and found in (_PDF, _PDI):
            shown = _shown(*groups.pop())
            if groups:
                groups[-1][1].append((shown, True))
            elif not _RIGHT_TO_LEFT.search(shown):  # Arabic and Hebrew need these controls.
                stored = "".join(
                    one for one in line[start:end] if one not in _OPENERS + _PDF + _PDI
                )
                if shown != stored:
                    yield Edit(offset + start, offset + end, shown, "bidi", 0, 1.0)
        elif groups:
            groups[-1][1].append((found, False))


def _shown(opener: str, parts: list[tuple[str, bool]]) -> str:
    """Each part says whether it is a group of its own, which moves as a whole."""
    if opener == _RLO:
        return "".join(
            part if is_group else "".join(_GRAPHEME.findall(part)[::-1]).translate(_MIRRORED)
            for part, is_group in reversed(parts)
        )
    ordered = reversed(parts) if opener == _RLI and len(parts) > 1 else parts
    return "".join(part for part, _ in ordered)
