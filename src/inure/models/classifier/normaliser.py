"""The part of restoring that a tokenizer can carry, for folders loaded without inure.

Every rule but NFKC needs a Latin letter close by, so honest Cyrillic, Greek, Persian and emoji
text passes through.
"""

import json
import unicodedata
from collections import defaultdict
from typing import Any

import regex
from tokenizers import Regex, Tokenizer, normalizers
from transformers import PreTrainedTokenizerFast

from inure.languages.english.lookalikes import ACCENTED, INVISIBLE, confusables, letter_behind

_LATIN = "[A-Za-z]"
_REST_OF_WORD = r"[\p{Lu}\p{Ll}]"
# Cyrillic, Greek and Armenian letters that pass for no Latin one.
_FOREIGN = "[бджзйлфц-ыэ-яёБДЖИЙЛПФЦ-ЫЭ-Яά-ΰδζθλξπςφψό-ώΓΔΘΛΞΠΣΦΨΩբդեթ-կմ-նվ-ր]"
_EMOJI = r"[\p{So}&&[^°©®]]"
_REACH = 16
_KEPT = (
    *("model_max_length", "model_input_names", "truncation_side", "padding_side"),
    *("split_special_tokens", "chat_template", "clean_up_tokenization_spaces"),
)
_LEET_BETWEEN_LETTERS = {"0": "o", "1": "i", "3": "e", "4": "a", "5$": "s", "7": "t"}


def with_normaliser(tokenizer: Any) -> Any:
    """A copy of a fast tokenizer that undoes the simplest disguises first."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    if _has_rules(backend):
        return tokenizer
    own = [backend.normalizer] if backend.normalizer else []
    backend.normalizer = normalizers.Sequence([*_rules(), *own])
    backend.no_padding()
    backend.no_truncation()
    # Under the generic class: a model's own tokenizer class rebuilds its normaliser on loading.
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        **{key: getattr(tokenizer, key) for key in _KEPT},
        extra_special_tokens=list(tokenizer.extra_special_tokens),
        **tokenizer.special_tokens_map,
    )


def _has_rules(backend: Tokenizer) -> bool:
    return json.dumps(_spaced_out(), ensure_ascii=False) in backend.to_str()


def _rules() -> list[Any]:
    invisible = f"(?<={_LATIN}){INVISIBLE}+|(?<![\\p{{So}}{INVISIBLE}]){INVISIBLE}+(?={_LATIN})"
    leet = _LEET_BETWEEN_LETTERS.items()
    return [
        *_lookalike_rules(),  # First, since NFKC turns ϲ into ς and ⒮ into (s).
        normalizers.NFKC(),
        _replace(invisible, ""),
        *(_replace(f"[{symbols}](?<=[a-z].)(?=[a-z])", letter) for symbols, letter in leet),
        _replace(_spaced_out(), ""),
        # WordPiece would make one unknown token of a word and the emoji that touches it.
        _replace(rf"(?<={_LATIN})(?={_EMOJI})|(?<={_EMOJI})(?={_LATIN})", " "),
    ]


def _replace(pattern: str, new: str) -> Any:
    return normalizers.Replace(Regex(pattern), new)


def _lookalike_rules() -> list[Any]:
    symbols_for: dict[str, str] = defaultdict(str)
    for symbol, letter in sorted(letter_behind().items()):
        is_honest = symbol not in confusables() and regex.match(f"[{ACCENTED}]", symbol)
        if not is_honest and not regex.fullmatch(_LATIN, unicodedata.normalize("NFKC", symbol)):
            symbols_for[letter] += symbol
    is_disguise = f"(?:{_in_latin_word()}|{_among_latin_words()})"
    return [
        _replace(f"[{symbols}]{is_disguise}", letter) for letter, symbols in symbols_for.items()
    ]


def _behind(first: str, between: str, reach: int) -> str:
    """A look-behind has a fixed length, so each distance is an alternative of its own."""
    return "|".join(f"{first}{between}{{{distance}}}." for distance in range(reach))


def _in_latin_word() -> str:
    return f"(?={_REST_OF_WORD}{{0,8}}{_LATIN})|(?<={_behind(_LATIN, _REST_OF_WORD, 4)})"


def _among_latin_words() -> str:
    """For a word of look-alikes only. A lone Greek letter is a symbol."""
    has_latin = f"(?:(?=.{{0,{_REACH}}}{_LATIN})|(?<={_behind(_LATIN, '.', _REACH)}))"
    has_no_foreign = f"(?!.{{0,{_REACH}}}{_FOREIGN})(?<!{_behind(_FOREIGN, '.', _REACH)})"
    return rf"(?:(?<![α-ωΑ-Ω])|(?<=\p{{L}}.)|(?=\p{{L}})){has_latin}{has_no_foreign}"


def _spaced_out() -> str:
    """Any separator in a run of four or more single letters."""
    gap = "[ ._*-]"
    places = []
    for count in (1, 2, 3):
        behind, ahead = (_LATIN + gap) * count, _LATIN + (gap + _LATIN) * (3 - count)
        places.append(rf"(?<=\b{behind})(?<!['’]{behind})(?={ahead}(?![\p{{L}}\d'’]))")
    return f"{gap}(?:{'|'.join(places)})"
