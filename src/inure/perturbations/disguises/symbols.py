"""Symbols in the place of letters, and symbols glued on."""

from random import Random

from inure.languages.base import Language
from inure.languages.english.words import respelt
from inure.perturbations.disguises.letters import VOWELS

MASKS = "*#%_•?×★♥✱■~^"
_LIKE = {
    **{"a": "@ 4 ∆ /\\", "b": "8 ß |3", "c": "( ¢ © <", "d": "|) ∂", "e": "3 € £ ℮", "f": "ƒ"},
    **{"g": "9 6", "h": "|-|", "i": "1 ! | ¡", "k": "|<", "l": "1 | £", "m": "|\\/|", "n": "∩"},
    **{"o": "0 () ° ○ ¤", "p": "¶ ℗", "r": "®", "s": "$ 5 §", "t": "7 + †", "u": "µ ∪ |_|"},
    **{"v": "\\/ √", "w": "\\/\\/", "x": "× ><", "y": "¥", "ä": "@ 4", "ö": "0", "ß": "$$ B"},
    **{"а": "@", "б": "6", "в": "8", "е": "€", "ж": "}{ >|<", "з": "3", "л": "/\\", "о": "0 ()"},
    **{"с": "( ©", "у": "¥", "х": ")( ><", "ч": "4", "ы": "ь| b|", "ю": "|0"},
}
_JUNK = (("", "xx"), ("xx", ""), ("xX", "Xx"), ("_", "_"), ("", "_x"), ("", "00"), ("", "zzz"))


def symbol(word: str, rng: Random, language: Language) -> list[str]:
    """A symbol of like shape for one letter, and for up to half of them."""
    places = [at for at, letter in enumerate(word) if letter.lower() in _LIKE]
    if len(word) < 3 or not places:
        return []
    return [
        respelt(word, chosen, lambda old: rng.choice(_LIKE[old].split()))
        for chosen in (rng.sample(places, n) for n in (1, min(len(places), len(word) // 2)))
    ]


def mask(word: str, rng: Random, language: Language) -> list[str]:
    """Any symbol for an inner letter, for the vowels, or for the middle, as in f**k."""
    inner = range(1, len(word) - 1)
    if not inner:
        return []
    vowels = [at for at in inner if word[at].lower() in VOWELS][: len(word) // 2]
    start = rng.randrange(1, max(len(word) - 2, 2))
    choices = ([rng.choice(vowels or inner)], vowels, inner[start - 1 : start + 1])
    masks = rng.choice(MASKS), rng.choice(MASKS), "*"
    return [
        "".join(mask if at in chosen else letter for at, letter in enumerate(word))
        for chosen, mask in zip(choices, masks, strict=True)
    ]


def junk(word: str, rng: Random, language: Language) -> list[str]:
    """Letters, digits or underscores glued to either end."""
    return [before + word + after for before, after in rng.sample(_JUNK, 3) if len(word) > 2]
