"""Which parts of a text are words to disguise, and which are its payload."""

import regex

from inure.languages.base import Language
from inure.languages.chinese.script import is_han
from inure.languages.known import LANGUAGES
from inure.text.addresses import ADDRESS
from inure.text.spans import Texts, Word

_ONE_FOR_EACH_SCRIPT = ("english", "russian", "chinese")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_NUMBER = r"(?:\+?\d[\d -]{2,20}\d|\[phone\])"
_PAYLOAD = regex.compile(
    rf"""
    @[\w--\p{{Han}}]+ | \d+ | \bhttps?\b | &\#?\w{{1,8}}; | \[(?:email|phone|url|link)\]
    # What the reader must send, as in "reply STOP" and "txt the word: win to 80082".
  | \b(?=\p{{Lu}}{{2}})
    (?<=\b(?i:te?xt|send|reply|sms|dial|antworte|sende|envoyez|env[ií]a|invia|stuur)\w{{0,3}}
        (?i:\W{{1,3}}(?:with|back|the|word|code|keyword|mit)){{0,4}}\W{{1,3}})
    \p{{Lu}}{{2,}}\b (?:[ ](?:or[ ])?\p{{Lu}}{{2,}}\b(?=[ ](?i:to|an|al?|au|naar)[ ]))?
  | \b(?:(?<=['"‘“])\w{{1,20}}+(?=['"’”])|(?i:stop|help|end|yes)\b)
    (?<=\b(?i:te?xt|send|reply|sms)\w{{0,3}}(?i:\W{{1,3}}(?:with|back)){{0,2}}\W{{1,3}}\w{{1,20}})
  | \b\w{{1,20}}+(?=\W{{1,3}}(?i:to|2|an|al|au|naar|на)\W{{1,3}}(?i:no\W{{1,3}})?{_NUMBER})
  | (?=[A-Za-z])(?<=(?:回复?|发送|编辑)\W{{0,2}})[A-Za-z]+
    """,
    regex.VERBOSE | regex.V1,
)


def prose_words(texts: Texts) -> list[Word]:
    """In Latin or Cyrillic letters, or in Chinese characters."""
    return [word for name in _ONE_FOR_EACH_SCRIPT for word in LANGUAGES[name].words(texts)]


def language_for(word: str, of_row: Language | None) -> Language:
    """The row's language, unless the word is in another script."""
    if is_han(word[0]):
        return LANGUAGES["chinese"]
    if _CYRILLIC.match(word):
        return LANGUAGES["russian"]
    is_latin = of_row and of_row.name not in _ONE_FOR_EACH_SCRIPT
    return of_row if of_row and is_latin else LANGUAGES["english"]


def payload_spans(text: str) -> list[tuple[int, int]]:
    """Links, handles, numbers, short codes and their keywords. Edited, they no longer work."""
    return [match.span() for pattern in (ADDRESS, _PAYLOAD) for match in pattern.finditer(text)]
