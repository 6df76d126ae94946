"""Taking look-alike and invisible characters out of one word, unless they are honest."""

import unicodedata

import regex

from inure.languages.english.dictionary import attested
from inure.languages.english.lookalikes import ACCENTED, INVISIBLE, letter_behind
from inure.languages.english.rules.lexicon import Lexicon

_INVISIBLE = regex.compile(INVISIBLE)
_MARKS = regex.compile(r"\p{M}")
_ACCENTED = regex.compile(f"[a-zA-Z'{ACCENTED}]+")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Common}]]", regex.V1)
_GREEK = regex.compile(r"\p{Greek}")
_LETTER = regex.compile(r"[A-Za-z]")


def fold(word: str) -> str:
    """Every character as the English letter that it passes for."""
    table = letter_behind()
    word = unicodedata.normalize("NFC", _INVISIBLE.sub("", word))
    word = "".join(table.get(letter) or unicodedata.normalize("NFKC", letter) for letter in word)
    return _MARKS.sub("", word).replace("’", "'")


def is_foreign(word: str) -> bool:
    """Whether this is a word of another script that cannot be read as Latin letters."""
    return (
        not word.isascii() and not _LETTER.search(word) and bool(_OTHER_SCRIPT.search(fold(word)))
    )


def unmask(word: str, lexicon: Lexicon, *, is_name: bool, among_foreign: bool) -> tuple[str, str]:
    """The word in plain letters and the kind of disguise, or the word as it is and no kind."""
    shown, folded = _INVISIBLE.sub("", word), fold(word)
    is_masked = folded.isascii() and _LETTER.search(folded) and shown.replace("’", "'") != folded
    if is_masked and not _is_honest(shown, lexicon, is_name, among_foreign):
        return folded, "homoglyph"
    return (shown, "invisible") if shown != word and _LETTER.search(shown) else (word, "")


def _is_honest(word: str, lexicon: Lexicon, is_name: bool, among_foreign: bool) -> bool:
    composed, plain = unicodedata.normalize("NFC", word).replace("’", "'"), fold(word).lower()
    reads_as_english = lexicon.knows(plain)
    if _ACCENTED.fullmatch(composed):
        # "café" is about as common as "cafe", but "frée" is far rarer than "free".
        usual = attested().get(plain, 0)
        is_in_use = attested().get(composed.lower(), -9) > usual - 2.5
        return len(plain) == 1 or is_in_use or not reads_as_english or (is_name and usual < 4.5)
    if len(word) == 1:
        return among_foreign or plain not in "ai" or bool(_GREEK.match(word))
    if not _OTHER_SCRIPT.search(word):
        # Bold or circled letters are a disguise. A ligature or a stray mark is, if it hides a word.
        return not reads_as_english and letter_behind().keys().isdisjoint(word)
    if not _LETTER.search(word):
        return among_foreign or not (reads_as_english or plain in attested())
    # Science mixes Greek with Latin, as in μm and TNFα.
    return bool(_GREEK.search(word)) and len(word) < 6 and (not reads_as_english or word[0] == "μ")
