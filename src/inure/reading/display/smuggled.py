"""Text that is spelt in characters that are never drawn: tags, and selectors as bytes."""

import re

from inure.reading.display.layer import Layer

# The flag of England, Scotland or the like is spelt in tag characters, and is no hidden text.
_RUN = re.compile(
    "🏴[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"
    "|([\U000e0000-\U000e007f]+|[\ufe00-\ufe0f\U000e0100-\U000e01ef]{3,})"
)
_FIRST_CODES = ((0xE0100, 16), (0xE0000, 0), (0xFE00, 0))
"""Where each block starts, and the byte that its first character stands for."""
_WIDEST_GAP = 3


def smuggled(text: str) -> Layer:
    layer = Layer()
    stretches: list[list[int]] = []
    for found in _RUN.finditer(text):
        if found[1]:
            layer.replace(*found.span(), "", "hidden-text")
            # A message may be dealt out between the letters that are shown.
            if stretches and found.start() - stretches[-1][1] <= _WIDEST_GAP:
                stretches[-1][1] = found.end()
            else:
                stretches.append([*found.span()])
    for start, end in stretches:
        layer.hide(start, end, spelt_by(text[start:end]))
    return layer


def spelt_by(hidden: str) -> str:
    """What tag characters, or variation selectors that stand for bytes, say."""
    codes = map(ord, "".join(_RUN.findall(hidden)))
    values = (next(code - at + byte for at, byte in _FIRST_CODES if code >= at) for code in codes)
    # Honest text may end in the emoji selector, which then joins the run.
    return bytes(values).strip(b"\x01\x0f\x7f").decode(errors="replace")
