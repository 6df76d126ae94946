"""The file's own `adversarial` column, scored as it stands.

This is how attacks that people wrote, or that another tool recorded, enter an audit.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

import regex

from inure.attacks.base import Attack, Request, Search, Target
from inure.spans import Edit

_PIECE = regex.compile(r"\p{Han}|[^\s\p{Han}]+|\s+")


class Replay(Attack):
    family = "recorded"
    language = "any"

    def search(self, target: Target) -> Search:
        if target.row.adversarial:
            halves = enumerate(zip(target.row.texts, target.row.adversarial, strict=True))
            edits = [edit for half, (old, new) in halves for edit in _differences(old, new, half)]
            yield Request([tuple(edits)])


def _differences(old: str, new: str, half: int) -> Iterator[Edit]:
    old_pieces, new_pieces = _PIECE.findall(old), _PIECE.findall(new)
    offsets = [0, *accumulate(map(len, old_pieces))]
    for tag, start, end, first, last in SequenceMatcher(None, old_pieces, new_pieces).get_opcodes():
        if tag != "equal":
            replacement = "".join(new_pieces[first:last])
            yield Edit(offsets[start], offsets[end], replacement, "recorded", half)


ATTACK = Replay
