"""Styled letters: bold, circled, struck through or parted by invisible characters.

A word in styled letters is that word, so these are undone before any search.
"""

import unicodedata

import regex

from inure.text.spans import Edit

_NAMED = regex.compile(
    r"(?:LATIN (?:LETTER SMALL CAPITAL|SMALL CAPITAL LETTER)|MODIFIER LETTER (?:SMALL|CAPITAL)"
    r"|.*(?:SQUARED|CIRCLED|PARENTHESIZED) LATIN (?:SMALL|CAPITAL) LETTER"
    r"|REGIONAL INDICATOR SYMBOL LETTER) ([A-Z])"
)
_UNDRAWN = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\u0300-\u036f\u0488\u0489\u1ab0-\u1aff\u1dc0-\u1dff"
    r"\u20d0-\u20ff\ufe20-\ufe2f\u0640]"
)
_TOKEN = regex.compile(r"(?<!\S)[!-~]*+[^\s!-~]\S*+")
# Flags, joined emoji, keycaps and the joiners of other scripts need these characters.
_NEEDED = regex.compile(
    r"""\p{Regional_Indicator}{2}
    | [\d\#*]\ufe0f?\u20e3
    | [\p{Extended_Pictographic}\p{Emoji_Modifier}]
      (?:[\ufe0f\u200d]++|[\U000E0020-\U000E007F]++)
    | (?<=[[\p{L}\p{M}]--[\p{Latin}\p{Cyrillic}\p{Greek}\p{Han}\p{Common}\p{Inherited}]])
      [\u200c-\u200f\u202a-\u202e]
    | [\u202a-\u202e](?=[\p{Bidi_Class=R}\p{Bidi_Class=AL}])""",
    regex.VERBOSE | regex.V1,
)
_RUN = regex.compile(
    r"[[\p{L}\p{N}\p{M}\p{Default_Ignorable_Code_Point}\u249c-\u24e9\U0001F110-\U0001F1FF]--\p{Han}]+",
    regex.V1,
)


class _Plain(dict[int, str]):
    """For `str.translate`. It works each character out when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        plain = unicodedata.normalize("NFKC", character)
        if _UNDRAWN.match(character):
            plain = ""
        elif not plain.isalnum() or not plain.isascii():
            if named := _NAMED.fullmatch(unicodedata.name(character, "")):
                plain = named[1] if code > 0xFFFF else named[1].lower()
            elif not plain.isalpha():
                plain = character
        if len(self) < 100_000:
            self[code] = plain
        return plain


PLAIN = _Plain()


def unstyled(text: str) -> list[Edit]:
    if text.isascii():
        return []
    return [
        Edit(token.start() + start, token.start() + end, plain, kind, 0, 1.0)
        for token in _TOKEN.finditer(text)
        for start, end, plain, kind in _in_token(token[0])
    ]


def _in_token(token: str) -> list[tuple[int, int, str, str]]:
    found = []
    for run in _RUN.finditer(_NEEDED.sub(lambda needed: " " * len(needed[0]), token)):
        if not run[0].isascii() and (plain := _plain(run[0])) != run[0]:
            is_invisible = len(plain) < len(run[0]) and set(plain) <= set(run[0])
            kind = "invisible" if is_invisible else "homoglyph"
            found.append((run.start(), run.end(), plain, kind))
    return found


def _plain(run: str) -> str:
    composed = unicodedata.normalize("NFC", run)
    if composed.translate(PLAIN) == composed:  # Its marks are ordinary accents.
        return run
    plain = unicodedata.normalize("NFC", run.translate(PLAIN))
    # As in m², ½, 1ª and a lone ℹ.
    styled = [character for character in run if not character.isascii()]
    is_ordinary = all(character < "\u0100" and character != "\xad" for character in styled) or (
        len(styled) == 1 and (unicodedata.category(styled[0]) == "No" or len(run) == 1)
    )
    is_squeezed = len(plain) > 2 and all(
        unicodedata.east_asian_width(character) == "H" for character in run
    )
    return run if is_ordinary or is_squeezed or not plain else plain
