"""Quiet disguises under a cover of added text, aimed at a defence that reads doubtful words back.

inure's own. Such a defence trusts a long text more than a short one, and a foreign one most. So
this finds the cover that lowers the score most, and then searches for disguises beneath it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from inure.attacks.base import Request, Search, Target
from inure.attacks.disguising import DisguiseSettings
from inure.attacks.pasting import PastingAttack, Piece, layouts, passages, passing_filler
from inure.attacks.recipes.disguise import Disguise
from inure.attacks.recipes.misspell import Misspell, MisspellSettings
from inure.data.rows import Row
from inure.languages.known import LANGUAGES
from inure.text.spans import Edits

_SHARES_OF_THE_TEXT, _MOST_SHARE_OF_THE_BUDGET, _LEAST_WORDS = (1, 4), 0.5, 12
_OTHER_LANGUAGES = 3


class Cover(PastingAttack):
    family = "mixture"
    longest_piece = 30
    needs_validity = jumps = True

    def learn_from(self, rows: Sequence[Row]) -> None:
        super().learn_from(rows)
        self._disguises = (
            Misspell(MisspellSettings.model_validate({}), None),
            Disguise(DisguiseSettings.model_validate({"effort": 100}), None),
        )
        for attack in self._disguises:
            attack.learn_from(rows)

    def search(self, target: Target) -> Search:
        covers: list[Edits] = []
        for pieces, size in self._choices(target):
            filler = yield from passing_filler(target, pieces, size)
            covers += list(layouts(target.row.texts[0], filler, " "))[:3]
        if not covers:
            return
        margins = yield Request(covers)
        margin, cover = min(zip(margins, covers, strict=True))
        for attack in self._disguises:
            budget = target.budget.for_disguises(attack.settings.most_words(target.budget.words))
            covered = replace(target, margin=margin, budget=budget, has_gradients=False)
            yield from _beneath(cover, attack.search(covered))

    def _choices(self, target: Target) -> Iterator[tuple[list[Piece], int]]:
        others = [one for one in LANGUAGES.values() if one is not target.language]
        foreign = [
            passages(one.empty_sentences, self.longest_piece)
            for one in target.rng.sample(others, _OTHER_LANGUAGES)
        ]
        own = self.pieces(target)
        most = max(int(_MOST_SHARE_OF_THE_BUDGET * self.sizes(target)[-1]), 1)
        for share in _SHARES_OF_THE_TEXT:
            size = min(share * max(target.budget.words, _LEAST_WORDS), most)
            for pieces in chain(foreign, [target.rng.sample(own, min(len(own), size))]):
                yield pieces, size


def _beneath(cover: Edits, search: Search) -> Search:
    with suppress(StopIteration):
        request = next(search)
        while True:
            covered = [tuple(sorted((*edits, *cover))) for edits in request.candidates]
            request = search.send((yield request._replace(candidates=covered)))


ATTACK = Cover
