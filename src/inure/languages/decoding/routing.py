"""Sends a text to the decoder for its language."""

from collections.abc import Sequence
from functools import cache

from inure.languages.alphabetic import Alphabetic
from inure.languages.decoding.decoder import SURE, Decoder, Reading
from inure.languages.decoding.learnt import Learnt
from inure.languages.decoding.lexicon import Lexicon
from inure.languages.identifying import OWN, UNLISTED, guess
from inure.languages.known import BY_CODE
from inure.text.spans import Edit, edit_text

_A_NARROW_LEAD, _A_CLEAR_LEAD = 1.5, 10.0


class Router:
    def __init__(self, told: Sequence[str], learnt: Learnt) -> None:
        """A text is read in one of the languages `told`, by their codes. With none, in its own."""
        self._told, self._learnt = told, learnt
        self._decoders: dict[str, Decoder] = {}

    def readings(self, text: str, is_thorough: bool) -> list[Reading]:
        told = self._told
        expected = self._decoder(told[0] if told else "en")
        if len(told) < 2 and (own := expected.readings_if_its_own(text, is_thorough)) is not None:
            return own
        found, readings = guess(text), []
        if found.code not in (told or ["en"]) and found.lead < _A_CLEAR_LEAD:
            # The pieces of a cut word are words of many a language.
            own = expected.readings(text, is_thorough)
            if _is_all_explained(text, own, expected):
                return own
        if not told and found.scores[found.rival] > found.scores["en"] + _A_NARROW_LEAD:
            rival = self._decoder(found.rival)
            own = rival.readings(text, is_thorough)
            if rival.knows_all(edit_text(text, _sure(own))):
                return own
        if found.code in (told or OWN):
            readings = self._decoder(found.code).readings(text, is_thorough)
        elif told:
            code = max(told, key=found.scores.__getitem__)
            behind = found.scores["en"] + found.lead - found.scores[code]
            is_foreign = found.code == UNLISTED or behind > _A_NARROW_LEAD
            readings = self._decoder(code).readings(
                text, is_thorough, foreign=found.code if is_foreign else None
            )
        if not found.may_hold_english or "en" in told:
            return readings
        english = self._decoder("en").readings(text, is_thorough, foreign=found.code, is_told=False)
        taken = {at for one in english for at in range(one.start, one.end)}
        return english + [one for one in readings if taken.isdisjoint(range(one.start, one.end))]

    def _decoder(self, code: str) -> Decoder:
        # Two threads may both build one, which does no harm.
        if code not in self._decoders:
            is_general = self._learnt == Learnt()
            self._decoders[code] = _general(code) if is_general else _decoder(code, self._learnt)
        return self._decoders[code]


def _sure(readings: Sequence[Reading]) -> list[Edit]:
    return [Edit(one.start, one.end, one.text, "") for one in readings if one.probability > SURE]


def _is_all_explained(text: str, readings: Sequence[Reading], decoder: Decoder) -> bool:
    """Whether undoing the blatant disguises leaves only the decoder's own words."""
    edits = [one for one in _sure(readings) if not text[one.start : one.end].isalpha()]
    plain = edit_text(text, edits)
    is_its_own = bool(edits) and decoder.readings_if_its_own(plain, False) is not None
    return is_its_own and guess(plain).code == decoder.lexicon.language.code


def _decoder(code: str, learnt: Learnt) -> Decoder:
    language = BY_CODE[code]
    assert isinstance(language, Alphabetic)
    return Decoder(Lexicon(language, learnt))


@cache
def _general(code: str) -> Decoder:
    return _decoder(code, Learnt())
