"""Writing a word down in place of its disguise: its case, and the name of the disguise."""

from collections.abc import Iterable

import regex

from inure.languages.chinese.script import has_chinese
from inure.reading.candidates import Candidate
from inure.text.spans import Edit

_KINDS = {
    "emoji": regex.compile(r"[\p{Extended_Pictographic}--[ℹⓂ🅰-🆎©®™]]", regex.V1),
    "spacing": regex.compile(r"\s|^\w(?:[\W_]\w){2,}$|\w[-._/]\w"),
    "leetspeak": regex.compile(r"[\p{ASCII}€¢£--[A-Za-z']]", regex.V1),
}


def in_case_of(written: str, word: str) -> str:
    if "ß" in written and word.count("ss") > written.count("ss"):
        word = word.replace("ss", "ß")
    if word.endswith("σ"):  # Word lists are case-folded.
        word = word[:-1] + "ς"
    if written.islower():
        return word
    # Fancy alphabets borrow capitals for their shapes.
    own = [
        character
        for character in written
        if character.isalpha() and (character.isascii() or character.lower() in word)
    ]
    capitals = sum(map(str.isupper, own))
    if capitals > 1 and capitals > 2 * (len(own) - capitals):
        return word.upper()
    return word.capitalize() if own and written[0].isupper() else word


def as_edits(text: str, found: Iterable[Candidate]) -> list[Edit]:
    """In order. Words that were run together each bring a space, and keep one between them."""
    edits: list[Edit] = []
    for start, end, meant, probability in sorted(found):
        kind = _kind_of(text[start:end], meant)
        if edits and edits[-1].end == start and edits[-1].replacement.endswith(" "):
            meant = meant.lstrip(" ")
        if meant != text[start:end]:
            edits.append(Edit(start, end, meant, kind, 0, probability))
    return edits


def _kind_of(written: str, meant: str) -> str:
    """The most striking of the disguises."""
    if has_chinese(meant) or not meant:
        from inure.reading.chinese import edit_kind  # Its import would slow other starts down.

        return edit_kind(written, meant)
    for kind, pattern in _KINDS.items():
        if pattern.search(written):
            return kind
    if not all(character.isascii() or character in meant.lower() for character in written.lower()):
        return "homoglyph"
    return "spacing" if " " in meant else "typo"
