"""Writing a reading down: its case, its extent and the name of the disguise."""

import unicodedata
from collections.abc import Sequence

import regex

from inure.languages.decoding.lexicon import Lexicon
from inure.languages.english.lookalikes import INVISIBLE

_RISE = regex.compile(r"\p{Ll}\p{Lu}")
_MARKUP = "*_|~`"
_MARKUP_INSIDE = regex.compile(r"\w(?:[*_|~`]{2,}|[*_~`]|</?\w+>|\[/?\w+\])\w")
_CLOSING_TAG = regex.compile(r"</[a-zA-Z]{1,6}>|\[/[a-z]{1,7}\]")
_KINDS = {
    "emoji": regex.compile(r"[\p{Extended_Pictographic}--[ℹⓂ🅰-🆎©®™]]", regex.V1),
    "invisible": regex.compile(INVISIBLE),
    "markup": regex.compile(r"\w(?:\|\||__|~~|`|</?\w+>|\[\w+\])|^[*_~|]+\w+[*_~|]+\w"),
    "spacing": regex.compile(r"\s|^\w(?:[\W_]\w){2,}$|\w[-._/]\w"),
    "leetspeak": regex.compile(r"[\p{ASCII}€¢£--[A-Za-z']]", regex.V1),
}


def has_odd_case(written: str, lexicon: Lexicon) -> bool:
    """As in iDiOt, and not as in iPhone."""
    if written[1:].islower() or written.isupper() or written.casefold() not in lexicon.priors:
        return False
    rises = len(_RISE.findall(written))
    return rises > 0 if written.casefold() in lexicon.hidden else rises > 1 and len(written) > 5


def written_like(written: str, words: Sequence[str], lexicon: Lexicon) -> str:
    """The words, in the case of the letters that they replace."""
    if "ß" in written and "ß" in lexicon.letters:
        words = [word.replace("ss", "ß") for word in words]
    if written.islower():
        return " ".join(words)
    shown = [
        unicodedata.normalize("NFKC", one)[0] for one in written if one.isalnum() or one.isupper()
    ]
    # Fancy alphabets borrow capitals for their shapes.
    own = [one for one in shown if one.lower() in lexicon.letters]
    capitals = sum(map(str.isupper, own))
    if capitals > 1 and capitals > 2 * (len(own) - capitals):
        return " ".join(words).upper()
    if len(shown) != sum(map(len, words)):
        shown = shown[:1] if written[0].isalnum() else []
    cased, at = [], 0
    for word in words:
        cased.append(word.capitalize() if own and "".join(shown[at : at + 1]).isupper() else word)
        at += len(word)
    return " ".join(cased)


def with_markup(text: str, start: int, end: int, letters: int) -> tuple[int, int]:
    """Markup that a word drops from its inside goes from its ends too."""
    written = text[start:end]
    if len(written) <= letters or not _MARKUP_INSIDE.search(written):
        return start, end
    dropped = set(_MARKUP).intersection(written)
    while start and text[start - 1] in dropped:
        start -= 1
    while end < len(text) and text[end] in dropped:
        end += 1
    closing = _CLOSING_TAG.match(text, end) if "<" in written or "[" in written else None
    return start, closing.end() if closing else end


def kind_of(written: str, meant: str) -> str:
    """The most striking of the disguises."""
    for kind, pattern in _KINDS.items():
        if pattern.search(written):
            return kind
    if not all(one.isascii() or one in meant.lower() for one in written.lower()):
        return "homoglyph"
    return "spacing" if " " in meant else "typo"
