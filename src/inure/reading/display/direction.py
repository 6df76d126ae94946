"""Direction controls, applied by Unicode's bidirectional algorithm (UAX #9)."""

import regex

from inure.reading.display.layer import Layer

_OPENERS, _CLOSERS = "\u202a\u202b\u202d\u202e\u2066-\u2068", "\u202c\u2069"
_CONTROL = regex.compile(f"[{_OPENERS}{_CLOSERS}]")
_OVERRIDE = regex.compile("[\u202d\u202e]")
_LINE = regex.compile(r"[^\p{Bidi_Class=B}\p{Cs}]+")
_EMBEDDING = regex.compile(f"[{_OPENERS}][^{_CLOSERS}]*+[{_CLOSERS}]*+")
_R = r"\p{Bidi_Class=R}\p{Bidi_Class=AL}"
_RIGHT_TO_LEFT = regex.compile(rf"[{_R}](?:[\s\p{{M}}]*+[{_R}])*+")
_LONGEST = 2000
"""The library takes quadratic time on some lines, so a longer one is read in pieces."""


def reordered(text: str) -> Layer:
    layer = Layer()
    for line in _LINE.finditer(text):
        if _CONTROL.search(line[0]):
            for start, end in _spans(line[0]):
                stored = line[0][start:end]
                shown = _shown(stored)
                if _letters(shown) != _letters(stored):
                    layer.replace(line.start() + start, line.start() + end, shown, "bidi")
    return layer


def _spans(line: str) -> list[tuple[int, int]]:
    """Each embedding by itself, or the whole line where they nest or move each other."""
    embeddings = list(_EMBEDDING.finditer(line))
    if _RIGHT_TO_LEFT.search(line):  # Arabic and Hebrew need the other controls.
        return [found.span() for found in embeddings if _OVERRIDE.search(found[0])]
    piecewise = _EMBEDDING.sub(lambda found: _shown(found[0]), line)
    if len(line) > _LONGEST or _CONTROL.sub("", piecewise) == _shown(line):
        return [found.span() for found in embeddings]
    return [(0, len(line))]


def _shown(stored: str) -> str:
    """The characters in the order in which they are read."""
    from bidi import get_display

    if len(stored) > _LONGEST:  # Only the first control is kept.
        stored = stored[0] + _CONTROL.sub("", stored[1:])
    drawn = _CONTROL.sub("", get_display(stored, base_dir="L"))
    return _RIGHT_TO_LEFT.sub(lambda run: "".join(regex.findall(r"\X", run[0])[::-1]), drawn)


def _letters(text: str) -> list[str]:
    return list(filter(str.isalnum, text))
