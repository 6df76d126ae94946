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
_WIDEST_GAP, _CONTEXT = 3, 200


def smuggled(text: str) -> Layer:
    layer = Layer()
    runs = [found for found in _RUN.finditer(text) if found[1]]
    for run in runs:
        layer.replace(*run.span(), "", "hidden-text")
    said = [spelt_by(run[0]) for run in runs]
    # A model reads hidden words where they stand, so single ones come with the words around them.
    are_words = all(len(words.split()) < 2 for words in said) and any(words[1:] for words in said)
    margin = _CONTEXT * are_words
    stretches: list[list[int]] = []
    for run in runs:
        # A message may be dealt out between the letters that are shown.
        if stretches and run.start() - margin - stretches[-1][1] <= _WIDEST_GAP:
            stretches[-1][1] = run.end() + margin
        else:
            stretches.append([max(run.start() - margin, 0), run.end() + margin])
    for start, end in stretches:
        stretch = text[start:end]
        layer.hide(start, start + len(stretch), (_in_place if are_words else _apart)(stretch))
    return layer


def _in_place(stretch: str) -> str:
    return " ".join(_RUN.sub(lambda run: f" {spelt_by(run[0])} ", stretch).split())


def _apart(stretch: str) -> str:
    said = [spelt_by(run) for run in _RUN.findall(stretch)]
    return (" " if any(words[1:] for words in said) else "").join(said)


def spelt_by(hidden: str) -> str:
    """What tag characters, or variation selectors that stand for bytes, say."""
    codes = map(ord, "".join(_RUN.findall(hidden)))
    values = (next(code - at + byte for at, byte in _FIRST_CODES if code >= at) for code in codes)
    # Honest text may end in the emoji selector, which then joins the run.
    return bytes(values).strip(b"\x01\x0f\x7f").decode(errors="replace")
