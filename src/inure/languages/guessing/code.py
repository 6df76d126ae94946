"""Source code, whose signs would pass for masked letters."""

import regex

_MARK = regex.compile(
    r"[a-z]{3}\(|[a-z]{3}[._]_?[a-z]{3}|\s[-+*/%<>=!:]?==?\s|\s%\s|%[sdr(]|\\[nt]"
    r"|[)\]'\"][:;,)\]]|[a-z]\[|[{};]$|\s(?:=>|->|&&|\|\|)\s|\w::\w",
    regex.IGNORECASE,
)
_LEAST_MARKS, _LETTERS_FOR_A_SLIP = 2, 4


def is_code(text: str) -> bool:
    return text.isascii() and len(_MARK.findall(text)) >= _LEAST_MARKS


def is_spelt_out(word: str, letters: str) -> bool:
    """But for stars and a slip, so that code around a disguise does not excuse it."""
    pattern = "".join(f"[{regex.escape(letter)}*]+" for letter in word)
    return bool(regex.search(f"(?:{pattern}){{e<={len(word) // _LETTERS_FOR_A_SLIP}}}", letters))
