"""An attack asks about a long text a thousand times, and the model reads only its start."""

from typing import Any

from inure.text.spans import Texts

_SPARE_TOKENS = 128
"""More than a cut through a word can disturb."""
_CHARACTERS_FOR_A_TOKEN = 8


def without_unread_end(texts: Texts, tokenizer: Any, window: int) -> Texts:
    """Shorter texts that truncate to the same tokens."""
    enough = _CHARACTERS_FOR_A_TOKEN * (window + _SPARE_TOKENS)
    long = [at for at, text in enumerate(texts) if len(text) > 3 * enough]
    # Of two long halves, the one with more tokens in all gets the window's odd place.
    if len(long) != 1 or tokenizer.truncation_side == "left":
        return texts
    cut = tuple(text[:enough] if at in long else text for at, text in enumerate(texts))
    lengths = list(map(len, tokenizer(list(cut), verbose=False)["input_ids"]))
    return cut if lengths.pop(long[0]) >= max([window, *lengths]) + _SPARE_TOKENS else texts
