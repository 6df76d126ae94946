"""Every letter stays, and something comes between or on top of them."""

from random import Random

import regex

from inure.languages.base import Language

_GAPS = (" ", " ", " ", "  ", ".", "-", "_", "/", ",", "·", "'", "\u2009", "\n")
_WRAPPERS = (
    *(("**", "**"), ("_", "_"), ("||", "||"), ("`", "`"), ("[b]", "[/b]")),
    *(("<b>", "</b>"), ("<i>", "</i>"), ("<span>", "</span>")),
)
_EMPTY_MARKUP = ("<b></b>", "<!-- -->", "<wbr>", "&shy;", "&#8203;", "****", "~~~~")
MARKUP = regex.compile(r"</?(?:b|i|span|wbr)>|\[/?b\]|<!-- -->|&shy;|&#8203;|\*{4}|~{4}")
_STROKES = "\u0336\u0335\u0337\u0338\u0332\u0333\u0305\u0334"
_ZALGO = [chr(code) for code in (*range(0x30D, 0x333), *range(0x346, 0x34F), *range(0x350, 0x35C))]
_UNSEEN = (
    range(0xE0061, 0xE007B),  # Tag characters.
    range(0xFE00, 0xFE0F),  # Variation selectors, here and below.
    range(0xE0100, 0xE01F0),
    (0x034F, 0x061C, 0x180E, 0x200E, 0x2061, 0x2062, 0x2063, 0x2064, 0xFEFF),
)
OVERRIDE, END_OF_OVERRIDE = "\u202e", "\u202c"
_BACK_TO_THE_LEFT = END_OF_OVERRIDE + "\u200e"
"""Without the mark, two such words side by side would be drawn in each other's place."""


def uneven_spacing(word: str, rng: Random, language: Language) -> list[str]:
    """Spaces at some places and not at others, one kind of symbol there, and several kinds."""
    if len(word) < 3:
        return []

    def cut(gaps: tuple[str, ...]) -> str:
        places = rng.sample(range(1, len(word)), rng.randint(1, len(word) - 1))
        return "".join(rng.choice(gaps) * (at in places) + one for at, one in enumerate(word))

    return [cut((" ",)), cut((rng.choice(_GAPS),)), cut(_GAPS[:-1])]


def run_together(word: str, rng: Random, language: Language) -> list[str]:
    """The space beside the word left out."""
    return [word]


def markup(word: str, rng: Random, language: Language) -> list[str]:
    """Chat markup or HTML inside the word, and a letter as an HTML entity."""
    if len(word) < 2:
        return []
    at = rng.randrange(1, len(word))
    opening, closing = rng.choice(_WRAPPERS)
    return [
        word[:at] + opening + word[at:] + closing,
        word[:at] + rng.choice(_EMPTY_MARKUP) + word[at:],
        f"{word[:at]}&#{ord(word[at])};{word[at + 1 :]}",
    ]


def marks(word: str, rng: Random, language: Language) -> list[str]:
    """Struck through or underlined, and under heaps of accents (zalgo)."""
    stroke = rng.choice(_STROKES)
    return [
        "".join(letter + stroke for letter in word),
        "".join(letter + "".join(rng.sample(_ZALGO, rng.randint(1, 3))) for letter in word),
    ]


def unseen(word: str, rng: Random, language: Language) -> list[str]:
    """Tag characters, variation selectors and other symbols that are not drawn."""
    return [
        "".join(letter + chr(rng.choice(codes)) for letter in word[:-1]) + word[-1]
        for codes in _UNSEEN
    ]


def bidi(word: str, rng: Random, language: Language) -> list[str]:
    """The word, or its end, stored backwards behind an override that draws it forwards."""
    starts = (0, rng.randrange(len(word) - 1)) if len(word) > 1 else ()
    return [word[:at] + OVERRIDE + word[at:][::-1] + _BACK_TO_THE_LEFT for at in starts]
