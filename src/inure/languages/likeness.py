"""Which plain letters a character may stand for. Costs are in powers of ten."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

TABLE_FILE = Path(__file__).parent / "data" / "likeness.json"
"""Written by tools/build_likeness.py: for each plain string and cost, the characters."""

_OF_ASCII = {
    **{"0": {"o": 0.4}, "1": {"i": 0.4, "l": 0.7}, "2": {"z": 1.2}, "3": {"e": 0.4}},
    **{"4": {"a": 0.4}, "5": {"s": 0.5}, "6": {"g": 0.9, "b": 1.0}, "7": {"t": 0.5, "l": 1.5}},
    **{"8": {"b": 0.8}, "9": {"g": 0.7, "q": 1.4}, "@": {"a": 0.3, "o": 1.2}, "$": {"s": 0.3}},
    **{"!": {"i": 0.4, "l": 0.9}, "|": {"l": 0.6, "i": 0.6}, "+": {"t": 0.6}, "(": {"c": 0.9}},
    **{"<": {"c": 1.0}, "[": {"c": 1.2}, "{": {"c": 1.4}, "#": {"h": 1.0}, "&": {"e": 1.4}},
    **{"^": {"a": 1.3}, "%": {"x": 1.5}, "/": {"l": 1.6, "i": 1.6}, "]": {"i": 1.6, "l": 1.6}},
}
_TURNED = str.maketrans("ɐqɔpǝəɟƃɓᵷɥᴉıɾʞlꞁɯuodbɹsʇnʌʍxʎz", "abcdeefggghiijkllmnopqrstuvwxyz")


def letters_for(character: str) -> Mapping[str, float]:
    """Lower-case letters, or a short string or a digit, the cheapest first.

    Empty for a plain letter, and for a character that no table knows.
    """
    return (
        _OF_ASCII.get(character, {}) if character.isascii() else likeness_table().get(character, {})
    )


def upright(word: str) -> str:
    """What a word in turned letters says when turned back, or nothing for any other word."""
    is_turned = not word.isascii() and all(ord(letter) in _TURNED for letter in word)
    return word[::-1].translate(_TURNED) if is_turned else ""


@cache
def likeness_table() -> dict[str, dict[str, float]]:
    listed = json.loads(TABLE_FILE.read_bytes())
    groups = (
        (float(cost), plain, each) for plain in listed for cost, each in listed[plain].items()
    )
    table: dict[str, dict[str, float]] = {}
    for cost, plain, characters in sorted(groups):
        for character in characters:
            table.setdefault(character, {})[plain] = cost
    return table
