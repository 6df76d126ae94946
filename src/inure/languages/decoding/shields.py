"""Strings that are no prose: addresses, identifiers and code."""

import regex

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
    | \w\w_\w | \w_\w\w | ^_\w | ^\.\w
    | \w\w\.\w\w | /[\w.-]{1,40}/ | <\w | \w>
    """,
    regex.VERBOSE,
)
_CAMEL_CASE = regex.compile(
    r"\b(?:[a-z]+|[A-Z][a-z]+|[A-Z]{2,})(?:[A-Z][a-z]+|[A-Z]{2,}|\d+)*[A-Z][a-z]+\d*\b|\b[a-z]{2,}[A-Z]{2,}\b"
)
_TWO_WORDS = regex.compile(r"\W*\p{L}\p{Ll}+\p{Lu}\p{Ll}+\W*")
_LONGEST_IDENTIFIER = 200


def is_closed(chunk: str) -> bool:
    """Whether it has no other reading at all."""
    return bool(_CLOSED.search(chunk) or _HEXADECIMAL.fullmatch(chunk))


def is_an_address(chunk: str) -> bool:
    return "." in chunk and bool(ADDRESS.search(chunk)) and not _SPELT_OUT.search(chunk)


def looks_like_code(chunk: str, capitalises_nouns: bool) -> bool:
    if _CODE.search(chunk):
        return True
    if chunk.islower() or len(chunk) > _LONGEST_IDENTIFIER:
        return False
    return bool(_CAMEL_CASE.search(chunk)) and not (
        capitalises_nouns and _TWO_WORDS.fullmatch(chunk)
    )
