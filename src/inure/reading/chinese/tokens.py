"""The scanner: a Chinese text as tokens, each a character, a letter or something between them."""

import unicodedata
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

import regex

from inure.languages.chinese.script import HAN, is_han
from inure.languages.chinese.sounds import without_tones
from inure.languages.likeness import letters_for
from inure.text.addresses import ADDRESS

Kind = Literal["han", "letter", "digit", "number", "emoji", "space", "stop", "sign", "fixed"]
UNKNOWN_LETTER = "."

_UNSEEN = r"[\p{M}\p{Emoji_Modifier}\p{Default_Ignorable_Code_Point}]"
_LETTER = r"[[\p{L}\p{Uppercase}\p{Lowercase}\p{Regional_Indicator}]--\p{Han}]"
_SYMBOL = r"[\p{S}--[\p{ASCII}\p{Extended_Pictographic}～]]"
_AS_A_LETTER = rf"(?:{_LETTER}|(?<=[a-z]){_SYMBOL}|{_SYMBOL}(?=[a-z]))"
# A letter owns the spaces that part it from other words, since they go when it is read as pinyin.
_TOKEN = regex.compile(
    rf"\p{{Han}}{_UNSEEN}*+|\0+|\[[A-Z]{{3,4}}\]|\p{{N}}[\p{{N}}.]*\p{{N}}%?"
    rf"|(?P<letter>(?:(?<=\p{{Han}}) )?{_AS_A_LETTER}{_UNSEEN}*+(?: (?={_LETTER}|\p{{Han}}))?)"
    rf"|\s+|(?P<sign>[\p{{P}}~])(?P=sign)+|\X{_UNSEEN}*+",
    regex.V1,
)
_KIND = regex.compile(
    r"(?P<fixed>\0|\[[A-Z])|(?P<emoji>\p{Extended_Pictographic}|.\ufe0f?\u20e3)"
    r"|(?P<number>\p{N}[\p{N}.])|(?P<digit>\p{N})|(?P<space>[^\S\n])"
    r"|(?P<stop>[，。、；：？！,;:?!…—\n\"\p{Ps}\p{Pe}\p{Pi}\p{Pf}])|(?P<sign>)",
    regex.V1,
)
_MAY_BE_AN_ADDRESS = regex.compile(r"[a-z0-9][.:][a-z/]", regex.IGNORECASE)


class Token(NamedTuple):
    text: str
    kind: Kind
    plain: str
    """Its first character without style or marks, and for a letter the ASCII one that it shows."""


def scan(text: str) -> tuple[list[Token], list[int]]:
    """The tokens, and the offsets of their starts and of the last one's end."""
    if _MAY_BE_AN_ADDRESS.search(text):
        marked = list(text)
        # Chinese has no spaces, so an address would otherwise run on into the sentence.
        for address in ADDRESS.finditer(HAN.sub(" ", text)):
            marked[address.start() : address.end()] = "\0" * len(address[0])
        text = "".join(marked)
    tokens = [_token(found[0], bool(found["letter"])) for found in _TOKEN.finditer(text)]
    return tokens, [0, *accumulate(len(token.text) for token in tokens)]


@lru_cache(maxsize=20_000)
def _token(text: str, is_a_letter: bool) -> Token:
    first = (text.lstrip(" ") or text)[0]
    if is_han(plain := unicodedata.normalize("NFKC", first)):
        return Token(text, "han", plain)
    if not is_a_letter:
        return Token(text, _KIND.match(text).lastgroup, first)
    shown = (without_tones(first), *letters_for(first))
    fitting = (letter for letter in shown if len(letter) == 1 and "a" <= letter <= "z")
    return Token(text, "letter", next(fitting, UNKNOWN_LETTER))
