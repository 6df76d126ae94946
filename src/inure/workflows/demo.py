"""`inure.demo`."""

import csv
import os
from collections.abc import Sequence
from dataclasses import replace
from importlib import resources
from pathlib import Path

import torch

from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.data.rows import Row
from inure.folders import check_free, free_name, staged
from inure.guarding.stored import read_record
from inure.models.classifier.model import Classifier
from inure.models.hub import save_parts
from inure.models.loading import new_classifier
from inure.progress import never_silent, note
from inure.reporting.guard_card import write_guard_card
from inure.reporting.page import write_page
from inure.results.run import REPORT
from inure.seeds import rng_for
from inure.workflows.audit import compare
from inure.workflows.guard import guard
from inure.workflows.hardening import Hardening, write_reports

SAMPLE = resources.files("inure.data") / "sample" / "messages.tsv"
_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_LABELS = ["ham", "spam"]
_FILTER, _FOR_THE_GUARD, _FOR_THE_AUDITS = "model", "messages.csv", "test.csv"
_TRAINED_ROWS, _AUDITED_ROWS = 120, 40
"""Each audited row of spam takes seconds to attack. The guard gets all the other rows."""
_EPOCHS, _BATCH_SIZE, _LEARNING_RATE = 6, 16, 5e-4


@never_silent("running the demo")
def demo(
    *, out: str | os.PathLike[str] | None = None, seed: int = 0, device: str | None = None
) -> Hardening:
    """Train a small spam filter on the bundled sample, guard it, and audit it before and after.

    The folder is the guard's. It also holds the bare filter, and the rows that it has not seen.
    Without `out`, it is the first free one of inure-demo, inure-demo-2 and so on.
    """
    folder = Path(out or free_name("inure-demo")).expanduser()
    check_free(folder, resume=None)
    note(f"Training a spam filter from {_MODEL} on a bundled, model-labelled sample of messages.")
    note("The whole demo takes about two minutes.")
    trained, calibrated, audited = _split_sample(seed)
    classifier = _small_filter(trained, seed, device)
    save_parts(folder / _FILTER, classifier.model, classifier.tokenizer)
    _write_rows(folder / _FOR_THE_GUARD, calibrated)
    _write_rows(folder / _FOR_THE_AUDITS, audited)
    with staged(folder) as staging:  # `guard` takes only an empty folder.
        result = guard(
            folder / _FILTER,
            folder / _FOR_THE_GUARD,
            eval=folder / _FOR_THE_AUDITS,
            out=staging,
            evade="spam",
            seed=seed,
            device=device,
        )
    return _moved(result, folder)


def _split_sample(seed: int) -> tuple[list[Row], list[Row], list[Row]]:
    """Rows for the filter, the guard and the audits. Only the guard's have more ham than spam."""
    with resources.as_file(SAMPLE) as sample:
        rows = list(read_dataset(sample, Columns(), "utf-8", None, None).rows)
    rng_for(seed, "demo").shuffle(rows)
    by_label = ([row for row in rows if row.label == label] for label in _LABELS)
    balanced = [row for pair in zip(*by_label, strict=False) for row in pair]
    trained, audited = balanced[:_TRAINED_ROWS], balanced[-_AUDITED_ROWS:]
    taken = {row.index for row in (*trained, *audited)}
    return trained, [row for row in rows if row.index not in taken], audited


def _small_filter(rows: Sequence[Row], seed: int, device: str | None) -> Classifier:
    """The encoder's first layer alone, since the attacks ask it about many thousands of texts."""
    classifier = new_classifier(_MODEL, _LABELS, device, seed)
    model = classifier.model.eval()
    del model.base_model.encoder.layer[1:]
    model.config.num_hidden_layers = 1
    model.base_model.embeddings.requires_grad_(False)
    optimizer = torch.optim.AdamW(model.parameters(), _LEARNING_RATE)
    for _ in range(_EPOCHS):
        for start in range(0, len(rows), _BATCH_SIZE):
            batch = rows[start : start + _BATCH_SIZE]
            inputs = classifier.tensors(classifier.encode([row.texts for row in batch]))
            labels = torch.tensor([_LABELS.index(row.label) for row in batch], device=model.device)
            optimizer.zero_grad()
            classifier.loss(inputs, labels).backward()
            optimizer.step()
    return classifier


def _write_rows(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *((*row.texts, row.label) for row in rows)])


def _moved(result: Hardening, folder: Path) -> Hardening:
    """The guard finds its model wherever the folder goes, and the pages' commands name `folder`."""
    record = read_record(folder)
    model = record.model.model_copy(update={"place": f"./{_FILTER}"})
    record = record.model_copy(update={"model": model})
    record.write(folder)
    before = replace(result.before, folder=folder / "audit" / "before")
    after = replace(result.after, folder=folder / "audit" / "after")
    result = Hardening(folder, before, after)
    comparison = write_reports(result)
    write_page(compare({"before": before}), folder / "audit" / "before" / REPORT)
    write_guard_card(comparison, record, folder)
    return result
