"""Characters that pass for English letters."""

import json
import string
import unicodedata
from functools import cache
from importlib import resources

import regex

INVISIBLE = r"\p{Default_Ignorable_Code_Point}"
ACCENTED = "À-ÖØ-öø-žȘ-țẠ-ỹ"
"""The letters that European languages and Vietnamese really write, as regex ranges."""

_LETTER_NAME = regex.compile(
    r"LATIN (?:(SMALL|CAPITAL) LETTER|LETTER SMALL CAPITAL) (?:DOTLESS |SCRIPT |OPEN )?([A-Z])"
    r"(?: WITH (?!SMALL LETTER).*)?$"
)
# Accented and phonetic Latin, enclosed and full-width letters, and the mathematical alphabets.
_BLOCKS = (
    *((0xC0, 0x2FF), (0x1D00, 0x1EFF), (0x2100, 0x217F), (0x249C, 0x24E9), (0x2C60, 0x2C7F)),
    *((0xA720, 0xA7FF), (0xFF21, 0xFF5A), (0x1D400, 0x1D6A3), (0x1F110, 0x1F189)),
)
# Unicode's list leaves out these, which spam uses all the time.
_CYRILLIC_AND_GREEK = dict(zip("вкмнтпьиεηκτωχμβ", "bkmhtnbuenktwxub", strict=True))


@cache
def confusables() -> dict[str, str]:
    """From a look-alike to its letter, after Unicode's confusables (UTS #39)."""
    source = resources.files("confusable_homoglyphs") / "confusables.json"
    listed = json.loads(source.read_bytes())
    table = {}
    for letter in string.ascii_letters:
        for character in (entry["c"] for entry in listed.get(letter, ())):
            if (
                len(character) == 1
                and not character.isascii()
                and unicodedata.category(character) in ("Ll", "Lu")
            ):
                # Unicode files the capital I under the small l.
                table[character] = "I" if letter == "l" and character.isupper() else letter
    return table | _CYRILLIC_AND_GREEK


@cache
def decorated() -> dict[str, str]:
    """From an accented, bold, circled or full-width letter to the plain one."""
    table = {}
    for character in (chr(code) for first, last in _BLOCKS for code in range(first, last + 1)):
        plain = unicodedata.normalize("NFKC", character)
        if len(plain) == 1 and plain in string.ascii_letters:
            table[character] = plain
        elif name := _LETTER_NAME.search(unicodedata.name(character, "")):
            table[character] = name[2] if name[1] == "CAPITAL" else name[2].lower()
    return table


@cache
def letter_behind() -> dict[str, str]:
    return confusables() | decorated()
