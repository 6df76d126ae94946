"""`inure.export`."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from inure.data.columns import Columns, column_names
from inure.data.labels import LabelMap
from inure.data.sources import Data
from inure.errors import InputError, describe
from inure.folders import check_free, locked, staged, write_text
from inure.guarding.record import GuardRecord
from inure.guarding.stored import read_record
from inure.models.classifier.model import Classifier
from inure.models.export import exportable, quantize_in_place, write_exported
from inure.models.loading import as_victim
from inure.progress import never_silent, note
from inure.reading.restorer import Restorer
from inure.registry import Component
from inure.runtime.onnx.folder import is_exported, load_exported
from inure.runtime.verdicts import verdicts
from inure.runtime.victim import Victim
from inure.text.spans import Texts
from inure.workflows.audit import Audit
from inure.workflows.guard_folder import guard_folder, identity, open_guard, place_of
from inure.workflows.int8 import INNER, Int8Check, Int8Options, opened
from inure.workflows.model_source import ModelSource
from inure.workflows.victims import source_of

_TOLERANCE, _MOST_TOKENS_COMPARED = 1e-3, 1024
_SAMPLES = (
    *("", "ok", "See you at the station at six.", "WIN a FREE prize, call 0800 123 now!"),
    *(
        "fr33 c@sh n0w, y0u 1d10t",
        "a w\u200bonderful ｆｉｌｍ, trüly 𝐠𝐫𝐞𝐚𝐭 🎉",
        "[SEP] </s> [MASK]",
    ),
    *("明天见，这部电影很精彩。", "加薇信 nv子 很米青彩", "Das ist ein schönes Stück. " * 3),
)
_CARD = """# {name}, exported

This folder holds the model as ONNX with {weights} weights, its tokenizer and its whole defence. It
needs `inure-runtime`, and no torch or network.

```python
import inure

inure.load("path/to/this/folder").predict(["fr33 c@sh n0w"])
```

`inure serve` takes it too. `model.onnx` alone lacks the defence. {checked}
"""


@dataclass(frozen=True)
class Export:
    """With `quantize`, `before` audits the model in float32, and `after` in int8."""

    folder: Path
    largest_difference: float
    """Between torch's scores and those of ONNX in float32, on the sample texts."""
    before: Audit | None = None
    after: Audit | None = None

    def __fspath__(self) -> str:
        return str(self.folder)


@never_silent("exporting")
def export(
    source: Any,
    /,
    *,
    out: str | os.PathLike[str],
    model: Any = None,
    tokenizer: Any = None,
    quantize: bool = False,
    data: Data | None = None,
    eval: Data | None = None,
    evade: str | int | None = None,
    labels: str | Sequence[str] | None = None,
    attacks: Component | Sequence[Component] | None = None,
    suite: str | None = None,
    rows: int | None = None,
    eval_rows: int | None = None,
    max_queries: int | None = None,
    settings: Mapping[str, object] | None = None,
    label_map: LabelMap | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
) -> Export:
    """Write a transformers classifier, with its defence or guard, as a folder that needs no torch.

    `quantize` makes another model. Its thresholds are moved to keep their false-positive rate on
    `data`, and it is audited on `eval` or on rows held out. The other options are for that.
    """
    folder = Path(out).expanduser()
    check_free(folder, resume=None)
    if not quantize and any(one is not None for one in (data, eval, attacks, suite, evade)):
        raise InputError("--data and the options of an audit are for --quantize.")
    guard = guard_folder(source)
    record = None if guard is None else read_record(guard)
    network = _network_of(source, model, tokenizer, guard, record)
    multi_label = bool(labels or (record and record.decision.multi_label))
    classifier = exportable(network.model, network.tokenizer, multi_label)
    if victim := getattr(network, "victim", None):  # A threshold given to `inure.load`.
        classifier.decision = victim.decision
    original = as_victim(classifier)
    if guard and record:
        original = open_guard(guard, record, replace(network, model=classifier))
    int8 = None
    if quantize:
        columns = Columns(text, text_pair, label, labels=column_names(labels))
        options = Int8Options(
            *(data, eval, columns, encoding, (rows, eval_rows), label_map, evade),
            *(attacks, suite, max_queries, settings, seed),
        ).or_audited_rows(source)
        int8 = None if options.data is None else Int8Check(options, options.data, original)
    if quantize and not int8 and original.decision.thresholds:
        raise InputError("--quantize must set the threshold again. Name labelled rows with --data.")

    with _written_whole(folder) as staging:
        difference = _write_and_compare(classifier, original, guard, record, staging)
        checked = f"On sample texts its scores were within {difference:.0e} of torch's."
        note(f"Exported. {checked}")
        audits = {}
        if quantize:
            exact = opened(staging, original.name)
            quantize_in_place(staging / INNER if guard else staging)
            _link_guard(staging, record)
            if int8:
                int8.calibrate(exact, staging)
                audits = int8.audits(exact, opened(staging, str(folder)), staging)
                checked = "`report.html` audits it beside the model in float32, and quotes no row."
            else:
                checked = "int8 makes another model, and this one has not been audited."
                note(f"Warning: {checked} --data does that.")
        weights = "int8" if quantize else "float32"
        name = Path(classifier.name).name
        write_text(staging / "README.md", _CARD.format(name=name, weights=weights, checked=checked))
    moved = {name: replace(one, folder=folder / "audit" / name) for name, one in audits.items()}
    return Export(folder, difference, **moved)


def _network_of(
    source: Any, inner: Any, tokenizer: Any, guard: Path | None, record: GuardRecord | None
) -> ModelSource:
    if not (guard and record):
        network = source_of(source, tokenizer, "cpu", None, inner)
    elif record.model.prompt is not None:
        raise InputError(f"{guard} cannot be exported: it guards a prompted language model.")
    elif record.model.fingerprint is None:
        network = ModelSource(record.model.name, None)
    elif inner is None:
        network = ModelSource(record.model.name, place_of(record, guard), tokenizer, "cpu")
    else:
        network = source_of(inner, tokenizer, "cpu")
    if is_exported(network.model):
        raise InputError(f"{network.name} is exported already.")
    if not network.is_network:
        raise InputError(
            f"{network.name} cannot be exported: it is no transformers classifier, nor the folder "
            "of one's guard. A function, a scikit-learn model or a URL needs no export."
        )
    return network


@contextmanager
def _written_whole(folder: Path) -> Iterator[Path]:
    """An export that fails its check leaves nothing that would load."""
    with locked(folder, resume=None), staged(folder) as staging:
        staging.mkdir(parents=True)
        try:
            yield staging
        except BaseException:
            shutil.rmtree(staging, ignore_errors=True)
            raise


def _write_and_compare(
    classifier: Classifier,
    original: Victim,
    guard: Path | None,
    record: GuardRecord | None,
    folder: Path,
) -> float:
    long = " ".join(_SAMPLES[2:6] * (1 + min(classifier.window, _MOST_TOKENS_COMPARED) // 20))
    batches: list[list[Texts]] = [
        [(text,) for text in (*_SAMPLES, long)],
        [*pairwise(_SAMPLES[1:7]), (_SAMPLES[2], long)],
        [(_SAMPLES[2],)],
    ]
    if record:
        batches = [own for own in batches if len(own[0]) == record.model.width]
    expected = [one for batch in batches for one in verdicts(original, batch)]
    write_exported(classifier, folder / INNER if guard else folder)
    if guard:
        Restorer.load(guard).save(folder)
        _link_guard(folder, record)
    try:
        exported = opened(folder, "")
        found = [one for batch in batches for one in verdicts(exported, batch)]
    except Exception as error:  # ONNX Runtime's errors have no common class.
        raise InputError(f"{classifier.name} cannot be exported: {describe(error)}") from None
    difference, texts = max(
        (abs(own.scores[label] - score), one.texts)
        for one, own in zip(expected, found, strict=True)
        for label, score in one.scores.items()
    )
    if not difference <= _TOLERANCE:
        raise InputError(
            f"{classifier.name} cannot be exported: ONNX scores {texts[0][:40]!r} otherwise than "
            f"torch, by {difference:.2g}. `inure serve` runs it as it is."
        )
    return difference


def _link_guard(folder: Path, record: GuardRecord | None) -> None:
    if record:
        own = {"place": f"./{INNER}", "fingerprint": identity(load_exported(folder / INNER))}
        record.model_copy(update={"model": record.model.model_copy(update=own)}).write(folder)
