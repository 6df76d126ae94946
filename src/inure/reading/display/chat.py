"""The markup of chats and forums: Markdown, spoilers, BBCode and colour codes."""

import re

from inure.reading.display.layer import Layer
from inure.reading.display.words import is_word

_PAIRS = {
    sign: re.compile(rf"({delimiter})(?!\s)([^{sign}\n]++)(?<!\s)\1")
    for sign, delimiter in {"*": r"\*\*?\*?", "_": "__?", "~": "~~", "|": r"\|\|", "`": "`"}.items()
}
_LINK = re.compile(r"\[([^\[\]\n]*+)\]\((https?://[^\s()\[\]]++)\)")
_BBCODE = re.compile(
    r"\[(/?)(b|i|u|s|url|color|size|font|quote|spoiler|code|center)(?:=([^\[\]\n]*+))?\]", re.I
)
# Those of terminals, of IRC and of Minecraft. The last is also typed with an ampersand.
_COLOUR = re.compile(
    r"\x1b\[[\d;]{0,40}m|\x03(?:\d\d?(?:,\d\d?)?)?|[\x02\x0f\x1d\x1f]"
    r"|(?:§[\da-fk-orx]|&[\da-fk-or]|&#[\dA-Fa-f]{6}(?![\d;])){1,12}+"
)
_NO_PART_OF_A_WORD = re.compile(r"[\s+/=()-]")
_WORD_BEFORE = re.compile(r"[^\W\d_]*+")
_WORD_AFTER = re.compile(r"[^\W_]{0,30}+([=;])?")


def without_markdown(text: str) -> Layer:
    layer = Layer()
    for sign, pair in _PAIRS.items():
        at = 0 if sign in text else len(text)
        while found := pair.search(text, at):
            at = found.end(1)
            if not _may_be_a_mask(found):
                layer.remove_markup(found.span(1), (found.end(2), found.end()))
                at = found.end()
                if " " in found[2]:  # Two phrases that touch, as in `*a b**c d*`, split no word.
                    layer.partners.pop()
    return layer


def _may_be_a_mask(pair: re.Match[str]) -> bool:
    """Stars and underscores also stand for letters or between them, as in `f**k this s**t`."""
    text, (start, end) = pair.string, pair.span()
    sides = text[start - 1 : start], text[end : end + 1]
    touched = sum(side.isalnum() or side == pair[1][0] == "_" for side in sides)
    if not touched:
        return False
    if pair[1][0] == "_" or (pair[1][0] == "*" and (touched == 2 or len(pair[1]) != 2)):
        return True
    return _NO_PART_OF_A_WORD.search(pair[2]) is not None


def without_brackets(text: str) -> Layer:
    """Links and BBCode. A tag needs its partner, since `a[i]` is code."""
    layer, opened = Layer(), dict[str, re.Match[str]]()
    for tag in _BBCODE.finditer(text):
        name = tag[2].lower()
        if not tag[1]:
            opened[name] = tag
        elif opening := opened.pop(name, None):
            layer.remove_markup(opening.span(), tag.span())
            if name not in ("color", "size", "font"):
                layer.hide(*opening.span(), opening[3] or "")
    for link in [] if layer.edits else _LINK.finditer(text):
        layer.replace(link.start(), link.start(1), "", "markup")
        layer.replace(link.end(1), link.end(), "", "markup")
        layer.hide(*link.span(2), link[2])
    return layer


def without_colours(text: str) -> Layer:
    layer, last_end = Layer(), -2
    for code in _COLOUR.finditer(text):
        # A code for each letter leaves no doubt.
        if code[0][0] not in "&§" or code.start() - last_end == 1 or _is_a_code(code):
            layer.remove_markup(code.span())
            last_end = code.end()
    return layer


def _is_a_code(code: re.Match[str]) -> bool:
    """These are none: `§5a`, `you&me`, `?q=1&lang=en` and `&amp;`."""
    text, (start, end) = code.string, code.span()
    rest = _WORD_AFTER.match(text, end)
    head = _WORD_BEFORE.match(text[max(start - 30, 0) : start][::-1])
    assert rest and head
    before, after = head[0][::-1], rest[0]
    if rest[1] == "=" or (rest[1] and code[0][0] == "&"):
        return False
    if len(code[0]) > 2 or _COLOUR.match(text, rest.end()):
        return True
    if code[0][0] == "§":
        return bool(before) or sum(map(str.isalpha, after)) > 1
    if not any(map(str.isalpha, after)) or is_word(code[0][1] + after):
        return False
    return is_word(before + after) or not (len(before) > 2 and is_word(before))
