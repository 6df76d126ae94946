"""Opening a guard's folder around its model. It runs no code and calls no address of its own."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inure.attacks.scorer import Scorer
from inure.errors import InputError, quoted
from inure.folders import SETUP
from inure.guarding.asking import SUREST
from inure.guarding.guarded import Guarded
from inure.guarding.record import GUARD, GuardRecord, ModelRecord
from inure.reading.restorer import Restorer
from inure.runtime.answer_form import Expected, key_of
from inure.runtime.defended import Defended
from inure.runtime.function import FunctionVictim
from inure.runtime.kinds import is_name
from inure.runtime.victim import Victim
from inure.seeds import fingerprint

if TYPE_CHECKING:
    from inure.workflows.model_source import ModelSource

_PLAIN_TEXTS = ("See you at the station at six.", "Thank you, that was lovely.", "明天见")
_WATCHED_PROBES, _DRIFT, _DRIFT_OF_A_SERVICE = 24, 0.01, 0.25
"""In log-odds. Batching moves a score in its last digits, and a service's a little more."""
MOST_PROBES = len(_PLAIN_TEXTS) + _WATCHED_PROBES + 1


def guard_folder(model: Any) -> Path | None:
    if not is_name(model) or not os.path.isdir(folder := Path(model).expanduser()):  # noqa: PTH112 (a URL may be too long a name)
        return None
    if not (folder / GUARD).exists() and _was_begun_by_guard(folder):
        raise InputError(
            f"{folder} lacks its {GUARD}. Copy all of it, or repeat `inure guard --resume`."
        )
    return folder if (folder / GUARD).exists() else None


def _was_begun_by_guard(folder: Path) -> bool:
    return (folder / SETUP).is_file() and b'"command": "guard"' in (folder / SETUP).read_bytes()


def place_of(record: GuardRecord, folder: Path) -> str:
    if record.model.place is None:
        raise InputError(
            f"{folder} guards {record.model.name}, which it does not hold and will not run or call "
            "unasked. Hand it in again: --model MODEL, or model=... in the library."
        )
    return (
        str(folder / record.model.place)
        if record.model.place.startswith(".")
        else record.model.place
    )


def described(source: "ModelSource", victim: Victim, prompt: str | None, width: int) -> ModelRecord:
    inner = victim.victim if isinstance(victim, Defended) else victim
    place = os.fspath(source.model) if is_name(source.model) else None
    if place and (path := Path(place).expanduser()).is_dir():
        place = str(path.resolve())
    form = None
    if isinstance(inner, FunctionVictim):
        form = inner.form.model_copy(update={"classes": list(inner.classes)})
    return ModelRecord(
        name=source.name,
        place=place,
        fingerprint=identity(victim) if source.is_network else None,
        form=form,
        prompt=prompt,
        width=width,
    )


def with_probes(record: GuardRecord, victim: Victim) -> GuardRecord:
    """A model that was trained again answers some of these differently."""
    ranked = sorted(record.watched, key=record.watched.__getitem__, reverse=True)
    words = ranked[:_WATCHED_PROBES] + ranked[_WATCHED_PROBES :: len(ranked) // 12 + 1]
    texts = [*_PLAIN_TEXTS, *words, " ".join(words[1::4])]
    found = _evidence(victim, record, texts)
    scorer = Scorer(victim)
    scorer.look_for_noise([(text,) * record.model.width for text in texts])
    probes = {} if scorer.is_randomised else {k: v for k, v in found.items() if v is not None}
    drift = _DRIFT_OF_A_SERVICE if victim.is_remote else _DRIFT
    model = record.model.model_copy(update={"probes": probes, "drift": drift})
    return record.model_copy(update={"model": model})


def open_guard(folder: Path, record: GuardRecord, source: "ModelSource") -> Guarded:
    stored, multi_label = record.model, record.decision.multi_label
    samples = [(text,) * stored.width for text in (*_PLAIN_TEXTS, *stored.probes)[:8]]
    if stored.prompt is not None:
        from inure.models.loading import load_prompted

        parts = source.model, source.tokenizer, source.device
        victim: Victim = load_prompted(*parts, stored.prompt, record.classes)
    else:
        victim = source.classifier(samples, Expected(record.classes, multi_label), stored.form)
    if victim.is_guarded:
        raise InputError(
            f"{victim.name} is a guard itself. Hand in the model that {folder} guards."
        )
    check_is_the_same(victim, record, source.is_network, folder)
    victim.settle_classes()
    guarded = Guarded(victim, record, Restorer.load(folder).learnt)
    guarded.name = f"{victim.name} behind {folder.name}"
    return guarded


def check_is_the_same(victim: Victim, record: GuardRecord, is_network: bool, folder: Path) -> None:
    stored, cause = record.model, None
    if list(map(key_of, victim.classes)) != list(map(key_of, record.classes)):
        cause = f"its labels are {quoted(victim.classes)}, not {quoted(record.classes)}"
    elif victim.decision.follows_model != record.decision.follows_model:
        cause = "it is of another kind"
    elif is_network and stored.fingerprint not in (None, identity(victim)):
        cause = "its fingerprint differs"
    elif not (is_network and stored.fingerprint):
        found = _evidence(victim, record, list(stored.probes))
        for text, expected in stored.probes.items():
            now = found[text]
            if now is None or not math.isclose(now, expected, abs_tol=stored.drift):
                cause = f"it {'fails on' if now is None else 'gives another score to'} {text!r}"
    if cause:
        raise InputError(
            f"{victim.name} is not the model that {folder} was calibrated for: {cause}. Hand in "
            "that model, or run `inure guard` on this one."
        )


def identity(victim: Victim) -> str:
    return fingerprint(victim.fingerprint(), victim.defences())


def _evidence(victim: Victim, record: GuardRecord, texts: Sequence[str]) -> dict[str, float | None]:
    scores = Scorer(victim).exact([(text,) * record.model.width for text in texts])
    at = next(iter(record.floors))
    return {
        text: None
        if isinstance(score, str)
        else round(min(max(record.decision.evidence(score, at), -SUREST), SUREST), 3)
        for text, score in zip(texts, scores, strict=True)
    }
