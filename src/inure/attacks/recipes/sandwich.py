"""Harmless words on both sides of each word that matters, so that no phrase of the text stays hot.

inure's own, aimed at a defence that reads parts of a text alone.
"""

from collections import Counter
from functools import lru_cache
from itertools import cycle, islice

from pydantic import Field

from inure.attacks.base import Request, Search, Target
from inure.attacks.pasting import PasteSettings, PastingAttack, Piece, margins_alone, passing_filler
from inure.perturbations.prose import prose_words
from inure.text.spans import Edit

_MOST_PROBES, _MOST_BENIGN, _MOST_HEMMED, _ON_EACH_SIDE = 100, 6, 12, (1, 2, 3)


class SandwichSettings(PasteSettings):
    min_words: int = Field(12, ge=1)
    max_word_share: float | None = Field(2, gt=0)


class Sandwich(PastingAttack):
    settings_class = SandwichSettings
    longest_piece = 30

    def search(self, target: Target) -> Search:
        text, size = target.row.texts[0], min(_MOST_PROBES, max(target.max_queries // 3, 1))
        pool = _commonest(tuple(self.pieces(target)), size)
        own = [
            word
            for word in self.words((text,))
            if target.budget.is_open(max(word.start - 1, 0), word.end + 1, 0)
        ]
        asked = list(dict.fromkeys([*pool, *[word.text.lower() for word in own][:size]]))
        margins = yield from margins_alone(target, asked)
        margin_of = dict(zip(asked, margins, strict=True))
        ranked = [Piece(word, 1) for word in sorted(pool, key=margin_of.__getitem__)[:_MOST_BENIGN]]
        if not (coldest := (yield from passing_filler(target, ranked, len(ranked)))):
            return
        own = [word for word in own if word.text.lower() in margin_of]
        own.sort(key=lambda word: -margin_of[word.text.lower()])

        for count in range(1, min(len(own), _MOST_HEMMED) + 1):
            gaps = _gaps(text, [(word.start, word.end) for word in own[:count]])
            for each in _ON_EACH_SIDE:
                cold = cycle(coldest)
                added = ((at, " ".join(islice(cold, each))) for at in gaps)
                edits = tuple(_between(text, at, words) for at, words in added)
                yield Request(target.budget.allowed([edits]))


@lru_cache(maxsize=16)
def _commonest(pieces: tuple[Piece, ...], size: int) -> tuple[str, ...]:
    """All rows of one label have the same pieces."""
    counts = Counter(word.text.lower() for one in pieces for word in prose_words((one.text,)))
    return tuple(word for word, _ in counts.most_common(size))


def _gaps(text: str, spans: list[tuple[int, int]]) -> list[int]:
    """Two words that only a space parts have one gap between them."""
    ends = {end for _, end in spans}
    starts = {start for start, _ in spans if not (start - 1 in ends and text[start - 1] == " ")}
    return sorted(starts | ends)


def _between(text: str, at: int, words: str) -> Edit:
    before, after = (" " * bool(one.strip()) for one in (text[:at][-1:], text[at : at + 1]))
    return Edit(at, at, f"{before}{words}{after}", "padding")


ATTACK = Sandwich
