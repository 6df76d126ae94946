"""Runs of base64, hex and ROT13 that decode to text. Hashes, images and identifiers do not."""

import binascii
import codecs
import re
from functools import cache

from inure.reading.display.layer import Layer
from inure.reading.display.words import commonest, is_word

_RUN = re.compile(
    r"""(?<![\w+/-])(?:
      (?P<spaced>(?:0x)?[\da-fA-F]{2}(?:(?:,\ ?|[ :])(?:0x)?[\da-fA-F]{2}(?![\w+/])){3,}+)
    | (?=[\w+/=-]{8})
      (?:[\w+/-]{60,}+\r?\n(?=[\w+/-]{60}|[\w+/=-]++(?:[\r\n]|\Z)))*+  # Wrapped lines.
      [\w+/-]++={0,2} )""",
    re.VERBOSE | re.ASCII,
)
_HEX = re.compile(r"(?:0x)?((?:[\da-fA-F]{2})++)", re.ASCII)
_SEPARATOR = re.compile(r"0x|[\s,:]")
_URL_SAFE = str.maketrans("-_", "+/", "\r\n=")
_WORD = re.compile(r"[A-Za-z]+")
_LONG_ENOUGH = 12
"""So many bytes are hardly ever text by chance. Fewer must hold a word."""
_ROTATED_WORDS = 5000


def decoded_runs(text: str) -> Layer:
    layer = Layer()
    for found in _RUN.finditer(text):
        run = found[0]
        if digits := _HEX.fullmatch(_SEPARATOR.sub("", run) if found["spaced"] else run):
            data = bytes.fromhex(digits[1])
        elif run.islower() or run.istitle() or len(run := run.translate(_URL_SAFE)) % 4 == 1:
            continue
        else:
            data = binascii.a2b_base64(run + "==")
        if _is_text(shown := data.decode(errors="replace"), len(data)):
            layer.replace(*found.span(), shown, "encoding")
    return layer


def _is_text(shown: str, size: int) -> bool:
    """A few stray bytes are allowed, or one of them would shield a whole message."""
    if 10 * shown.count("\ufffd") > len(shown):
        return False
    drawn = "".join(shown.split())
    if 10 * (len(drawn) - sum(map(str.isprintable, drawn))) > len(shown):
        return False
    if size >= _LONG_ENOUGH or (shown.isalpha() and size == 3 * len(shown) > 3):
        return 2 * sum(map(str.isalpha, drawn)) > len(drawn)
    known = sum(len(word) for word in _WORD.findall(shown) if len(word) > 2 and is_word(word))
    return known > 3 and 2 * known >= len(drawn)


@cache
def rotated_words() -> frozenset[str]:
    """Common words in ROT13, but for those that are words as they stand, or too short to tell."""
    words = (word for word in commonest(_ROTATED_WORDS) if len(word) > 2 and word.isalpha())
    return frozenset(codecs.encode(" ".join(words), "rot13").split()) - commonest()


def unrotated(text: str) -> Layer:
    """A stretch ends at a word that is English as it stands and not when it is rotated."""
    layer = Layer()
    stretches: list[list[re.Match[str]]] = [[]]
    for word in _WORD.finditer(text):
        if word[0].lower() not in commonest(_ROTATED_WORDS) or is_word(_rot13(word[0])):
            stretches[-1].append(word)
        elif stretches[-1]:
            stretches.append([])
    for words in stretches:
        sure = [word[0].lower() for word in words if word[0].lower() in rotated_words()]
        readable = sum(len(word[0]) for word in words if is_word(_rot13(word[0])))
        is_most = 2 * readable > sum(len(word[0]) for word in words)
        if is_most and sum(map(len, set(sure))) > 4:
            start, end = words[0].start(), words[-1].end()
            layer.replace(start, end, _rot13(text[start:end]), "encoding")
    return layer


def _rot13(text: str) -> str:
    return codecs.encode(text, "rot13")
