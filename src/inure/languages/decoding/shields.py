"""Strings that are no prose: addresses, identifiers and code."""

import regex

from inure.languages.decoding.lexicon import Lexicon
from inure.languages.english.words import ADDRESS

_CLOSED = regex.compile(
    r"://|www\.|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16}|°[CF]\b|[ˈː]"
    r"|(?<!\w)(?=[a-f:-]{0,30}\d)[0-9a-f]{2,4}(?:[:-][0-9a-f]{2,4}){2}|^\W*[\[<]/?[a-z]{1,8}[\]>]\W*$"
    # An amount of money, and the German form for all genders.
    r"|^\W{0,2}(?:(?-i:[A-Z]{2,3}))?[$£€]\d[\d.,]*(?:[mk]|bn)?\W*$|\w{3}[*:_]in(?:nen)?\b",
    regex.IGNORECASE,
)
_HEXADECIMAL = regex.compile(
    r"\W*(?:0x)?(?=[a-f]*\d)[0-9a-f]{6,}\W*|#[0-9a-f]{3,8}\W*", regex.IGNORECASE
)
_SPELT_OUT = regex.compile(r"(?:^|\.)\w\.\w\.")
_CODE = regex.compile(
    r"""
    ^\W{0,2}[@\#$][\w{] | ^--?\w | ^\W{0,2}/\w | [`=\\{}] | :: | -> | \w[(\[]
    | \d[A-Z]{0,3}-[A-Z\d]{3} | [A-Z\d]{3}-[A-Z]{0,3}\d | \w\w_\w | \w_\w\w | ^_\w | ^\.\w
    | \w\w\.\w\w | /[\w.-]{1,40}/ | <\w | \w>
    """,
    regex.VERBOSE,
)
_HUMP = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+")
_HAS_A_HUMP = regex.compile(r"\p{Ll}\d*\p{Lu}|\p{Lu}{2}\p{Ll}{2}")
_TWO_WORDS = regex.compile(r"\W*\p{L}\p{Ll}+\p{Lu}\p{Ll}+\W*")


def is_closed(chunk: str) -> bool:
    """Whether it has no other reading at all."""
    return bool(_CLOSED.search(chunk) or _HEXADECIMAL.fullmatch(chunk))


def is_an_address(chunk: str) -> bool:
    return "." in chunk and bool(ADDRESS.search(chunk)) and not _SPELT_OUT.search(chunk)


def looks_like_code(chunk: str, lexicon: Lexicon) -> bool:
    if _CODE.search(chunk):
        return True
    if not _HAS_A_HUMP.search(chunk) or (
        lexicon.language.capitalises_nouns and _TWO_WORDS.fullmatch(chunk)
    ):
        return False
    # In camel case the humps are words, which they are not where a capital has slipped in.
    humps = [hump.casefold() for hump in _HUMP.findall(chunk)]
    words = sum(len(hump) for hump in humps if len(hump) > 2 and lexicon.zipf(hump) > 3)
    return (
        len(humps) > 3
        or sum(map(len, humps)) - words <= 2 * (len(humps[-1]) > 2 or len(humps[0]) > 2) < words
    )
