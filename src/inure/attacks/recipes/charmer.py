"""Any character at the places where a space does most harm, up to ten times (Abad Rocamora 2024).

As published, it has the data's own characters to choose from, and may spell another word. It leaves
links and numbers alone. A step costs about two queries for each character, and 1,000 more.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import regex
from pydantic import Field

from inure.attacks.base import Attack, Request, Search, Target
from inure.attacks.budget import Budget, BudgetSettings
from inure.data.rows import Row
from inure.perturbations.validity import Validity
from inure.text.spans import Edit, Edits, Word

_TOKEN = regex.compile(r"\S+|\s+")
_MOST_CHARACTERS, _MOST_ROWS, _CHARACTERS_OF_A_ROW = 100, 2000, 2000
_LONGEST_TOKEN = 200

Written = dict[Word, str]


class CharmerSettings(BudgetSettings):
    max_distance: int = Field(10, ge=1)
    positions: int = Field(20, ge=1)


class Place(NamedTuple):
    """Characters of a token as it now stands: one, or none for an insertion."""

    token: Word
    start: int
    end: int


class Charmer(Attack):
    settings_class = CharmerSettings
    settings: CharmerSettings
    task = "labels"
    keeps_own_rules = True
    own_max_queries = 30_000
    _characters: Sequence[str] = ()

    def learn_from(self, rows: Sequence[Row]) -> None:
        sample = rows[:: len(rows) // _MOST_ROWS + 1]
        counts = Counter("".join(t[:_CHARACTERS_OF_A_ROW] for row in sample for t in row.texts))
        self._characters = [character for character, _ in counts.most_common(_MOST_CHARACTERS)]

    def search(self, target: Target) -> Search:
        budget = target.budget
        written = {token: token.text for token in _open_tokens(target, budget)}
        kept: Written = {}
        for _ in range(self.settings.max_distance if written else 0):
            places = _places(written | kept)
            most = max(target.max_queries // (2 * self.settings.max_distance), 1)
            if len(places) > most:
                places = [places[at] for at in sorted(target.rng.sample(range(len(places)), most))]
            spaced = (_put(kept, at, "" if _read(kept, at) == " " else " ") for at in places)
            margins = yield Request(list(map(_edits, spaced)), is_probe=True)
            ranked = sorted(range(len(places)), key=margins.__getitem__)
            scored: list[tuple[float, Written]] = []
            for at in ranked[: self.settings.positions]:
                news = (_put(kept, places[at], new) for new in ("", *self._characters))
                tried = [n for n in news if _edits(n) != _edits(kept) and budget.allows(_edits(n))]
                if tried:
                    scored += zip((yield Request(list(map(_edits, tried)))), tried, strict=True)
            if not scored:
                return
            kept = min(scored, key=lambda one: one[0])[1]


def _open_tokens(target: Target, budget: Budget) -> list[Word]:
    """Spaces come last, so that a tie goes to an edit inside a word."""
    tokens, payload = [], Validity(target.row.texts)
    for segment, text in enumerate(target.row.texts):
        for match in _TOKEN.finditer(text, 0, target.visible[segment]):
            reach = match[0].isspace()  # Without its space, a link would take in the next word.
            span = max(match.start() - reach, 0), match.end() + reach, segment
            is_open = budget.is_open(*span) and payload.spares_payload(*span)
            if is_open and len(match[0]) <= _LONGEST_TOKEN:
                tokens.append(Word(match[0], match.start(), match.end(), segment))
    return sorted(tokens, key=lambda token: token.text.isspace())


def _places(written: Written) -> list[Place]:
    return [
        Place(token, at, at + width)
        for token, text in written.items()
        for width in ((1,) if token.text.isspace() else (1, 0))
        for at in range(len(text) + 1 - width)
    ]


def _read(kept: Written, place: Place) -> str:
    return kept.get(place.token, place.token.text)[place.start : place.end]


def _put(kept: Written, place: Place, new: str) -> Written:
    text = kept.get(place.token, place.token.text)
    return kept | {place.token: text[: place.start] + new + text[place.end :]}


def _edits(kept: Written) -> Edits:
    changed = ((token, new) for token, new in kept.items() if new != token.text)
    return tuple(sorted(Edit(t.start, t.end, new, "charmer", t.segment) for t, new in changed))


ATTACK = Charmer
