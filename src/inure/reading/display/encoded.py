"""Runs of base64, hex and ROT13 that decode to text. Hashes, images and identifiers do not."""

import binascii
import codecs
import re
from functools import cache
from itertools import groupby

from inure.reading.display.layer import Layer
from inure.reading.display.words import COMMON, LISTED, is_word, rank, ranks

_RUN = re.compile(
    r"""(?<![\w+/-])(?:
      (?P<spaced>(?:0x)?[\da-fA-F]{2}(?:(?:,\ ?|[ :])(?:0x)?[\da-fA-F]{2}(?![\w+/])){3,}+)
    | (?=[\w+/=-]{4})
      (?:[\w+/-]{60,}+\r?\n(?=[\w+/-]{60}|[\w+/=-]++(?:[\r\n]|\Z)))*+  # Wrapped lines.
      [\w+/-]++={0,2} )""",
    re.VERBOSE | re.ASCII,
)
_HEX = re.compile(r"(?:0x)?((?:[\da-fA-F]{2})++)", re.ASCII)
_SEPARATOR = re.compile(r"0x|[\s,:]")
_URL_SAFE = str.maketrans("-_", "+/", "\r\n=")
_WORD = re.compile(r"[A-Za-z]+")
_ONE_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_LONG_ENOUGH = 12
"""So many bytes are hardly ever text by chance. Fewer must hold a word."""
_LOWER_CASE_WORDS = bytes(n | 32 if chr(n).isalpha() or n > 127 else 32 for n in range(256))


def decoded_runs(text: str) -> Layer:
    layer = Layer()
    for found in _RUN.finditer(text):
        run = found[0]
        if digits := _HEX.fullmatch(_SEPARATOR.sub("", run) if found["spaced"] else run):
            data = bytes.fromhex(digits[1])
        elif _ONE_WORD.fullmatch(run) or len(run := run.translate(_URL_SAFE)) % 4 == 1:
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
    if size > 5 and _ONE_WORD.fullmatch(shown):
        return True
    words = (word for word in _WORD.findall(shown) if len(word) > 2 and _ONE_WORD.fullmatch(word))
    known = sum(len(word) for word in words if rank(word) < (COMMON if size < 5 else LISTED))
    return 2 * known >= max(len(drawn), 1)


def may_hold_rot13(text: str) -> bool:
    words = text.encode(errors="ignore").translate(_LOWER_CASE_WORDS).split()
    return not _rotated_words().isdisjoint(words)


@cache
def _rotated_words() -> frozenset[bytes]:
    """Words in ROT13 that are none as they stand. A short one must be common to tell."""
    words = (word for word, at in ranks().items() if len(word) > (2 if at < COMMON else 4))
    rotated = _rot13(" ".join(filter(str.isalpha, words))).split()
    return frozenset(word.encode() for word in rotated if not is_word(word))


def unrotated(text: str) -> Layer:
    """A stretch ends at a word that is English as it stands and not when it is rotated."""
    layer = Layer()
    for is_plain, run in groupby(_WORD.finditer(text), key=lambda word: _is_plain(word[0])):
        words = [] if is_plain else list(run)
        likelier = [at for at, word in enumerate(words) if rank(_rot13(word[0])) <= rank(word[0])]
        words = words[likelier[0] : likelier[-1] + 1] if likelier else []
        sure = {word[0].lower().encode() for word in words} & _rotated_words()
        readable = sum(len(word[0]) for word in words if is_word(_rot13(word[0])))
        if sum(map(len, sure)) > 4 and 2 * readable > sum(len(word[0]) for word in words):
            start, end = words[0].start(), words[-1].end()
            layer.replace(start, end, _rot13(text[start:end]), "encoding")
    return layer


def _is_plain(word: str) -> bool:
    rotated = rank(_rot13(word))
    return rank(word) < (rotated if len(word) > 2 else COMMON * (rotated >= COMMON))


def _rot13(text: str) -> str:
    return codecs.encode(text, "rot13")
