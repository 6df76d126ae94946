"""The part of restoring that a tokenizer can carry, for folders loaded without inure.

Every rule but NFKC needs a Latin letter close by, so honest Cyrillic, Greek, Persian and emoji
text passes through.
"""

import json
import unicodedata
from collections import defaultdict
from typing import Any

from tokenizers import Regex, Tokenizer, normalizers
from transformers import PreTrainedTokenizerFast

from inure.english.lookalikes import INVISIBLE, confusables

_LATIN = "[A-Za-z]"
_REST_OF_WORD = r"[\p{Lu}\p{Ll}]"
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
        model_max_length=tokenizer.model_max_length,
        model_input_names=tokenizer.model_input_names,
        truncation_side=tokenizer.truncation_side,
        **tokenizer.special_tokens_map,
    )


def _has_rules(backend: Tokenizer) -> bool:
    return json.dumps(_spaced_out(), ensure_ascii=False) in backend.to_str()


def _rules() -> list[Any]:
    lookalikes = defaultdict(list)
    for character, letter in sorted(confusables().items()):
        if unicodedata.normalize("NFKC", character) == character:
            lookalikes[letter].append(character)
    # A look-behind has a fixed length, so each distance is an alternative of its own.
    behind = "|".join(f"{_LATIN}{_REST_OF_WORD * distance}." for distance in range(4))
    in_latin_word = f"(?:(?={_REST_OF_WORD}{{0,8}}{_LATIN})|(?<={behind}))"
    replacements = {
        f"(?<={_LATIN}){INVISIBLE}+|(?<![\\p{{So}}{INVISIBLE}]){INVISIBLE}+(?={_LATIN})": "",
        **{f"[{''.join(signs)}]{in_latin_word}": letter for letter, signs in lookalikes.items()},
        **{
            f"[{signs}](?<=[a-z].)(?=[a-z])": letter
            for signs, letter in _LEET_BETWEEN_LETTERS.items()
        },
        _spaced_out(): "",
    }
    rules = [normalizers.Replace(Regex(pattern), new) for pattern, new in replacements.items()]
    return [normalizers.NFKC(), *rules]


def _spaced_out() -> str:
    """Any separator in a run of four or more single letters."""
    gap = "[ ._*-]"
    places = []
    for count in (1, 2, 3):
        behind, ahead = (_LATIN + gap) * count, _LATIN + (gap + _LATIN) * (3 - count)
        places.append(rf"(?<=\b{behind})(?<!['’]{behind})(?={ahead}(?![\p{{L}}\d'’]))")
    return f"{gap}(?:{'|'.join(places)})"
