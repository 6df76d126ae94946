"""`inure.harden`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from inure import defaults
from inure.api.audit import Audit, compare
from inure.attacks.scorer import Scorer
from inure.auditing.aim import Aim
from inure.auditing.flags import label_order_doubt
from inure.auditing.plan import AttackChoice, Plan
from inure.auditing.run import REPORT
from inure.auditing.runner import Auditor, clean_scores
from inure.chinese.graph import checked_graph
from inure.chinese.script import languages_of
from inure.data.columns import Columns
from inure.data.labels import LabelMap, LabelMatch, match_labels, new_classes
from inure.data.rows import Dataset, read_dataset
from inure.data.sources import Data
from inure.data.split import sampled_if_large, split_for_training
from inure.errors import InputError
from inure.folders import check_free, claim
from inure.models.classifier import Classifier
from inure.models.loading import is_bare_encoder, load_classifier, new_classifier, trainable_copy
from inure.reporting.card import write_card
from inure.reporting.comparison import Comparison
from inure.reporting.page import write_page
from inure.settings import Settings, at_least_one, configure
from inure.training import METHODS
from inure.training.base import Method
from inure.training.job import TrainingJob
from inure.training.settings import TrainerSettings

_ROWS_TO_CHECK_LABEL_ORDER = 200


@dataclass(frozen=True)
class Hardening:
    """`transformers` audits the folder without inure, and is None if it needs none."""

    folder: Path
    before: Audit
    after: Audit
    transformers: Audit | None = None

    def __str__(self) -> str:
        return comparison_of(self).verdict()

    def __fspath__(self) -> str:
        return str(self.folder)


def comparison_of(hardening: Hardening) -> Comparison:
    audits = {name: getattr(hardening, name) for name in ("before", "after", "transformers")}
    return compare({name: audit for name, audit in audits.items() if audit})


def harden(
    model: Any,
    data: Data,
    *,
    out: str | os.PathLike[str],
    method: str | None = None,
    eval: Data | None = None,
    tokenizer: Any = None,
    attacks: str | Sequence[str] | None = None,
    suite: str | None = None,
    target: str | int | None = None,
    evade: str | int | None = None,
    rows: int | None = None,
    eval_rows: int | None = None,
    max_queries: int = defaults.MAX_QUERIES,
    settings: Mapping[str, object] | None = None,
    graph: str | os.PathLike[str] | None = None,
    label_map: LabelMap | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | None = None,
    adversarial: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    device: str | None = None,
    resume: bool = False,
) -> Hardening:
    """Train `model` on `data` into the folder `out`, and audit it before and after.

    `model` is a fine-tuned classifier, which stays unchanged, or the name of a bare encoder, whose
    "before" is a plain fine-tune on the same rows. Without `eval`, rows of `data` are held out.
    """
    folder = Path(out).expanduser()
    check_free(folder, resume)
    at_least_one(eval_rows=eval_rows)
    method = method or defaults.METHOD
    method_class = METHODS.load(method)
    columns = Columns(text, text_pair, label, adversarial)
    # Recorded attacks belong to the audited rows, so a training file need not have them.
    own_columns = columns if eval is None else replace(columns, adversarial=None)
    given = read_dataset(data, own_columns, encoding, rows, label_map)
    held = None if eval is None else read_dataset(eval, columns, encoding, eval_rows, label_map)
    training, held = split_for_training(given, held, eval_rows, seed)
    if eval_rows is None:
        held = sampled_if_large(held, seed, "--eval-rows")
    texts = [row.texts for row in training.rows]
    if method_class.language not in ("any", *languages_of(texts)):
        raise InputError(
            f"{method} is for Chinese text, and {training.source} has next to none. "
            "The default method, respell, takes English too."
        )
    choice = AttackChoice(attacks, suite, held)
    owners = {method: method_class.settings_class, "trainer": TrainerSettings}
    configured = configure(owners | choice.settings_classes(), settings, graph=checked_graph(graph))

    is_bare = is_bare_encoder(model)
    if is_bare:
        start = new_classifier(model, new_classes(training, label_map), device, seed)
    else:
        start = load_classifier(model, tokenizer, device)
    labels = match_labels(training, start.classes, label_map)
    held_labels = match_labels(held, start.classes, label_map)
    if not is_bare and not label_map:
        _check_label_order(training, labels, start)
    aim = Aim.of(target, evade, held_labels)
    plan = choice.plan(configured, start, aim, device, seed, max_queries)
    hardener = method_class(configured[method], trainable_copy(start), texts)
    width = start.model.config.hidden_size
    job = TrainingJob(
        training.rows, labels, configured["trainer"].resolved(len(texts), width), seed
    )

    setup = {
        "command": "harden",
        "model": start.fingerprint(),
        "data": training.fingerprint(),
        "eval": held.fingerprint(),
        "labels": labels.class_of,
        "method": method,
        "settings": hardener.settings.model_dump() | job.settings.model_dump(),
        "goal": aim.setup(held_labels),
        **plan.setup(),
    }
    with claim(folder, setup, resume):
        job.run(method, hardener, folder)
        del hardener  # Its second model and optimisers are large.
        if is_bare and method != "plain":
            job.run("plain", Method(Settings(), start, texts), folder / "baseline")
            start = load_classifier(folder / "baseline", None, device)
        # Read back from the disk, so that the figures are for what the user will load.
        after = load_classifier(folder, None, device)
        before = after if is_bare and method == "plain" else start
        hardening = Hardening(
            folder, **dict(_audits(before, after, held, held_labels, plan, folder))
        )
        comparison = comparison_of(hardening)
        write_page(comparison, folder / REPORT)
        write_page(comparison, folder / "audit" / "after" / REPORT)
        write_card(comparison, folder, method, len(texts))
    return hardening


def _check_label_order(training: Dataset, labels: LabelMatch, classifier: Classifier) -> None:
    """Training on swapped labels would quietly turn the model round."""
    sample = training.spread(_ROWS_TO_CHECK_LABEL_ORDER)
    if doubt := label_order_doubt(sample, labels, clean_scores(sample, Scorer(classifier))):
        raise InputError(
            f"{training.source}: {doubt}\nTo train on the labels as they are, confirm the present "
            "order with --label-map."
        )


def _audits(
    before: Classifier, after: Classifier, held: Dataset, labels: LabelMatch, plan: Plan, out: Path
) -> Iterator[tuple[str, Audit]]:
    hardened = Scorer(after)
    scorers = {"before": hardened if before is after else Scorer(before), "after": hardened}
    if alone := after.without_inure():
        scorers["transformers"] = Scorer(alone, same_weights=hardened)
    for name, scorer in scorers.items():
        folder = out / "audit" / name
        run = Auditor(held, labels, plan, scorer).run(folder, True, f"Attacking ({name})")
        write_page(Comparison({name: run}), folder / REPORT)
        yield name, Audit(run.summary, run.results, folder)
