"""A search for the passages of the data's harmless rows that best drown the text.

inure's own. It ranks passages alone, then beside the text, and pastes the best ones closest.
"""

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.pasting import (
    PasteSettings,
    PastingAttack,
    filling,
    layouts,
    margins_alone,
    passing_filler,
)

_TRIED_BESIDE_THE_TEXT = 12


class BestFillerSettings(PasteSettings):
    pool: int = Field(100, ge=1)


class BestFiller(PastingAttack):
    settings_class = BestFillerSettings
    settings: BestFillerSettings
    longest_piece = 30

    def search(self, target: Target) -> Search:
        text, sizes = target.row.texts[0], self.sizes(target)
        pieces = self.pieces(target)
        pool = pieces[: min(self.settings.pool, max(target.max_queries // 2, 1))]
        # These texts are the same for every row, so the model scores them once.
        margins = yield from margins_alone(target, [piece.text for piece in pool])
        ranked = [piece for margin, piece in sorted(zip(margins, pool, strict=True)) if margin < 0]
        if not ranked:
            return

        best = ranked[:_TRIED_BESIDE_THE_TEXT]
        # On both sides where there is room, so that no window holds the text without it.
        beside = [filling([piece], min(2 * piece.words, sizes[-1])) for piece in best]
        margins = yield Request([list(layouts(text, own, " "))[2] for own in beside])
        ranked[: len(best)] = [piece for _, piece in sorted(zip(margins, best, strict=True))]

        choices = [(ranked + pieces[len(pool) :], size) for size in sizes]
        # A model that averages gains more from the best few again than from the next best.
        choices += [(ranked[:few], sizes[-1]) for few in (1, 4)]
        for chosen, size in choices:
            filler = yield from passing_filler(target, chosen, size)
            for edits in layouts(text, filler, " "):
                yield Request([edits])


ATTACK = BestFiller
