"""Reading `guard.json`, in any format that a release has written."""

from itertools import accumulate
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from inure.errors import InputError
from inure.folders import SETUP, read_json
from inure.guarding.distilling import WIDTH
from inure.guarding.floor import BANDS, band_of, best_window
from inure.guarding.honest import honest_texts
from inure.guarding.record import FORMAT, GUARD, GuardRecord
from inure.guarding.settings import GuardSettings
from inure.guarding.terms import terms_in, units_of
from inure.reading import weights

_HOT, _DECISIVE = 0.5, 3.0
"""Format 1 gave each word a number, which was about 3 where the word alone was flagged."""


def read_record(folder: Path) -> GuardRecord:
    stored = read_json(folder / GUARD, FORMAT)
    try:
        return GuardRecord.model_validate(
            stored if stored["format"] > 1 else _from_1(stored, folder)
        )
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{' / '.join(map(str, fault['loc']))}: {fault['msg']}"
    except (KeyError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}"
    raise InputError(f"{folder / GUARD} is damaged: {cause}.")


def _from_1(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Its words become the floor, whose thresholds lie above all of the package's honest texts."""
    hot = {
        terms[-1]: (word, heat)
        for word, heat in stored["vocabulary"]["heat"].items()
        if heat > _HOT and (terms := list(terms_in(units_of(word))))
    }
    floor_weights = {term: round(heat**2 / _DECISIVE, 2) for term, (_, heat) in hot.items()}
    highest = [_DECISIVE / 2] * (len(BANDS) + 1)
    for units in (units_of(text) for texts in honest_texts().values() for text in texts):
        band = band_of(len(units))
        highest[band] = max(highest[band], best_window(units, floor_weights, WIDTH).score + 0.01)
    thresholds = list(accumulate(highest, max))
    floor = {"weights": floor_weights, "width": WIDTH, "thresholds": thresholds}
    floor["reread_thresholds"] = thresholds
    kept = ("classes", "unit", "languages")
    return {key: stored[key] for key in kept} | {
        "model": stored["model"] | {"drift": stored["unit"] / 2},
        "decision": _own_rule(stored["decision"], folder),
        "settings": {
            key: value
            for key, value in stored["settings"].items()
            if key in GuardSettings.model_fields
        },
        "reader": weights.VERSION,
        "least_probability": 0.5,
        "least_recovered": 0.5,
        "checks": {},
        "floors": dict.fromkeys(stored["shifts"], floor),
        "watched": {word: min(heat, 2.5) for word, heat in hot.values()},
    }


def _own_rule(decision: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Format 1 put a threshold in place of the model's own rule, even where none was asked for."""
    if (folder / SETUP).exists():
        _, threshold, rate, *_ = read_json(folder / SETUP, 1)["options"]
        was_asked_for = (threshold, rate) != (None, None)
    else:
        was_asked_for = not decision["follows_model"]
    return decision if was_asked_for else decision | {"thresholds": {}}
