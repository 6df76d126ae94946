"""`inure.harden`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from inure import defaults
from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.thresholds import Threshold, ThresholdChoice
from inure.data.columns import Columns, column_names
from inure.data.labels import LabelMap
from inure.data.sources import Data
from inure.folders import check_free, claim
from inure.languages.chinese.graph import checked_graph
from inure.models.folder import save_thresholds
from inure.models.loading import as_victim
from inure.registry import Component
from inure.reporting.card import write_card
from inure.reporting.page import write_page
from inure.results.run import REPORT
from inure.training.combination import MethodChoice
from inure.workflows.audit import run_audit
from inure.workflows.call import call_of
from inure.workflows.hardening import Hardening, comparison_of
from inure.workflows.rows import read_for_training
from inure.workflows.task import TaskChoice
from inure.workflows.training_run import TrainingRun


def harden(
    model: Any,
    data: Data,
    *,
    out: str | os.PathLike[str],
    method: Component | None = None,
    eval: Data | None = None,
    tokenizer: Any = None,
    attacks: Component | Sequence[Component] | None = None,
    suite: str | None = None,
    target: str | int | None = None,
    evade: str | int | None = None,
    threshold: Threshold = None,
    false_positive_rate: float | None = None,
    labels: str | Sequence[str] | None = None,
    rows: int | None = None,
    eval_rows: int | None = None,
    max_queries: int | None = None,
    settings: Mapping[str, object] | None = None,
    graph: str | os.PathLike[str] | None = None,
    label_map: LabelMap | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    label: str | None = None,
    response: str | None = None,
    adversarial: str | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    device: str | None = None,
    resume: bool = False,
) -> Hardening:
    """Train `model` on `data` into the folder `out`, and audit it before and after.

    `model` is a fine-tuned classifier, which stays unchanged. For the name of a bare encoder, or a
    model that writes text, "before" is a plain fine-tune on the same rows. Without `eval`, rows of
    `data` are held out.
    """
    call = call_of("harden", locals())
    folder = Path(out).expanduser()
    check_free(folder, resume)
    chosen = MethodChoice(method or defaults.METHOD)
    thresholds = ThresholdChoice(threshold, false_positive_rate)
    columns = Columns(
        text, text_pair, label, adversarial, response=response, labels=column_names(labels)
    )
    training, held, spare = read_for_training(
        data, eval, columns, encoding, (rows, eval_rows), label_map, seed, thresholds
    )
    task = TaskChoice(held, label_map, target, evade, device, thresholds, spare)
    choice = AttackChoice(attacks, suite, held, evade is not None, folder)
    training_run = TrainingRun(model, tokenizer, chosen, training, task, choice)
    training_run.set_up(settings, checked_graph(graph), seed, max_queries)
    with claim(folder, training_run.setup, resume):
        before, after = training_run.train(folder)
        task = training_run.task
        hardened = Scorer(task.decided(as_victim(after)))
        if thresholds:
            save_thresholds(hardened.victim, folder)
        scorers = {
            "before": hardened if before is after else Scorer(task.decided(as_victim(before)))
        }
        scorers["after"] = hardened
        if alone := after.without_inure():
            scorers["transformers"] = Scorer(
                task.decided(as_victim(alone)), None if after.noise else hardened
            )
        audits = {
            name: run_audit(
                training_run.audit_task(scorer), folder / "audit" / name, True, name, call
            )
            for name, scorer in scorers.items()
        }
        hardening = Hardening(folder, **audits)
        comparison = comparison_of(hardening)
        write_page(comparison, folder / REPORT)
        write_page(comparison, folder / "audit" / "after" / REPORT)
        write_card(comparison, after, folder, chosen.name, len(training.rows))
    return hardening
