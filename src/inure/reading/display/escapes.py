"""Characters written as escapes: entities, percent, quoted-printable and backslash escapes."""

import re
from html import unescape
from html.entities import html5

from inure.reading.display.layer import Layer
from inure.reading.display.words import is_word

_ENTITY = re.compile(r"&(?:#0*+(\d{1,7});?|#[xX]0*+([\da-fA-F]{1,6});?|([A-Za-z]\w{1,31};))", re.A)
_UNDRAWN = {*"\xad\u200b\u200c\u200d\u2060\ufeff"}
_BYTES = re.compile(
    r"(?:%[\da-fA-F]{2})++|(?:=[\dA-F]{2}(?:=\r?\n)?)++|(?:\\x[\da-fA-F]{2})++", re.A
)
_SOFT_BREAK = re.compile(r"=(?<=[A-Za-z]=)\r?\n(?=[a-z])")
_CODE_POINTS = re.compile(
    r"(?:\\(?:u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[01][0-7]{2}))++", re.ASCII
)
_NO_DIGIT = re.compile(r"[^\da-fA-F]")
_REST_OF_AN_ID = re.compile(r"\d|[A-Za-z]{0,20}?(?:[a-z][A-Z]|[A-Z]\d)")
_LAST_WORD = re.compile(r"[A-Za-z]*\Z")


def without_entities(text: str) -> Layer:
    layer = Layer()
    for found in _ENTITY.finditer(text):
        (start, end), (decimal, hexadecimal, name) = found.span(), found.groups()
        shown = html5.get(name) if name else unescape(f"&#{decimal or 'x' + hexadecimal};")
        if shown in _UNDRAWN and text[end : end + 1] < "\u0590":  # Later scripts need joiners.
            layer.remove_markup((start, end))
        elif shown:
            layer.replace(start, end, shown.replace("\xa0", " "), "encoding")
    return layer


def without_byte_escapes(text: str) -> Layer:
    layer = Layer()
    for found in _BYTES.finditer(text):
        data = bytes.fromhex(_NO_DIGIT.sub("", found[0]))
        # A stray byte must not shield a run, but `100%effective` holds no escape.
        shown = data.decode(errors="ignore")
        if 2 * len(shown.encode()) > len(data) and _is_an_escape(found, shown):
            layer.replace(*found.span(), shown, "encoding")
    for found in [] if layer.edits else _SOFT_BREAK.finditer(text):
        layer.replace(*found.span(), "", "encoding")
    return layer


def _is_an_escape(found: re.Match[str], shown: str) -> bool:
    """A lone `=74` or `%50` is mostly a number, unless it is part of a word."""
    text, (start, end) = found.string, found.span()
    if len(found[0]) > 3 or found[0] == "%20":
        return True
    if not shown.isprintable() or _REST_OF_AN_ID.match(text, end):
        return False
    if text[end : end + 1].isalpha() or not found[0][1:].isdigit():
        return True
    before = _LAST_WORD.search(text[max(start - 20, 0) : start])
    return before is not None and len(before[0]) > 2 and is_word(before[0] + shown)


def without_backslashes(text: str) -> Layer:
    layer = Layer()
    for found in _CODE_POINTS.finditer(text):
        halves = found[0].encode().decode("unicode-escape")
        shown = halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        layer.replace(*found.span(), shown, "encoding")
    return layer
