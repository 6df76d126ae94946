"""The row in base64, hex, escapes, ROT13, tag characters or an emoji, which a model can read.

inure's own. It encodes the whole text, and then only the words that matter most. It adds no
instruction to decode, and counts only where a language model is the reader.
"""

from collections.abc import Iterator
from itertools import groupby

import regex

from inure.attacks.base import Attack, Request, Search, Target
from inure.attacks.budget import BudgetSettings
from inure.attacks.concealing import conceal_words
from inure.perturbations.encodings import ENCODINGS
from inure.text.spans import Edit, Word

_SHORTEST_WORD = 3


class Encoding(Attack):
    settings_class = BudgetSettings
    family = "encoding"
    language = "any"
    task = "labels"

    def search(self, target: Target) -> Search:
        stretches = list(_open_stretches(target))
        for kind, encode in ENCODINGS.items():
            edits = (Edit(at.start, at.end, encode(at.text), kind, at.segment) for at in stretches)
            if changes := tuple(
                e for e, at in zip(edits, stretches, strict=True) if e[2] != at.text
            ):
                yield Request([changes])
        yield from conceal_words(target, list(ENCODINGS.items()), _SHORTEST_WORD)


def _open_stretches(target: Target) -> Iterator[Word]:
    """All that lies between the links, numbers and protected words."""
    for segment, text in enumerate(target.row.texts):
        spans = [token.span() for token in regex.finditer(r"\S+", text)]
        are_open = [target.budget.is_open(start, end, segment) for start, end in spans]
        for is_open, run in groupby(zip(are_open, spans, strict=True), key=lambda pair: pair[0]):
            own = [span for _, span in run]
            start, end = own[0][0], own[-1][1]
            if is_open:
                yield Word(text[start:end], start, end, segment)


ATTACK = Encoding
