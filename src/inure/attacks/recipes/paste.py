"""Harmless rows of the data, drawn at random and pasted before, after, around and into the text.

inure's own. It needs no scores, and with enough of them it pushes the text past the model's window.
"""

from inure.attacks.base import Request, Search, Target
from inure.attacks.pasting import PastingAttack, layouts, passing_filler


class Paste(PastingAttack):
    longest_piece = 300

    def search(self, target: Target) -> Search:
        pieces, sizes = self.pieces(target), self.sizes(target)
        for size, joint in [*((size, "\n\n") for size in sizes), (sizes[-1], " ")]:
            drawn = target.rng.sample(pieces, min(len(pieces), size))
            filler = yield from passing_filler(target, drawn, size, joint)
            for edits in layouts(target.row.texts[0], filler, joint):
                yield Request([edits])


ATTACK = Paste
