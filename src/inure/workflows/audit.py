"""`inure.audit`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.runner import Auditor
from inure.auditing.task import AuditTask
from inure.data.columns import Columns
from inure.data.dataset import Dataset, read_dataset
from inure.data.labels import LabelMap, new_classes
from inure.data.rows import label_name
from inure.data.sources import Data
from inure.data.split import sampled_if_large
from inure.errors import InputError
from inure.folders import check_free
from inure.languages.chinese.graph import checked_graph
from inure.models.classifier.prompted import check_prompt
from inure.models.compute.onednn import weights_kept_packed
from inure.models.loading import load_prompted, load_victim, load_writer
from inure.models.replies.victim import ReplyVictim
from inure.registry import Component
from inure.reporting.page import AnyComparison, compare_runs, write_page
from inure.results.run import REPORT, Run
from inure.runtime.victim import Victim
from inure.settings import configure
from inure.workflows.task import TaskChoice

_SAMPLES_FOR_A_FUNCTION = 16


@dataclass(frozen=True)
class Audit:
    """`summary` is as in `summary.json`, and `results` holds the lines of `results.jsonl`."""

    summary: dict[str, Any] = field(repr=False)
    results: list[dict[str, Any]] = field(repr=False)
    folder: Path | None

    @property
    def clean_accuracy(self) -> float:
        if "clean_accuracy" not in self.summary:
            raise InputError("Replies have no accuracy. Their scores are in summary['clean'].")
        return self.summary["clean_accuracy"]

    @property
    def robust_accuracy(self) -> float:
        return self.summary["robust_accuracy"]

    def __str__(self) -> str:
        return compare({"model": self}).verdict()


def compare(audits: Mapping[str, Audit]) -> AnyComparison:
    return compare_runs({name: Run(each.summary, each.results) for name, each in audits.items()})


def audit(
    model: Any,
    data: Data,
    *,
    out: str | os.PathLike[str] | None = None,
    tokenizer: Any = None,
    attacks: Component | Sequence[Component] | None = None,
    suite: str | None = None,
    target: str | int | None = None,
    evade: str | int | None = None,
    prompt: str | None = None,
    rows: int | None = None,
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
) -> Audit:
    """Attack `model` on `data`. With `out`, also write a run folder there.

    `model` is a hub name, a folder, a model with its tokenizer, a pipeline, a scikit-learn
    pipeline, or a function from a list of texts to scores or labels. With `prompt`, it is a causal
    language model. If `data` holds dialogues, or sources and targets, it is a model or a function
    that writes text. `data` is a file, a data frame, a `datasets.Dataset` or a list of dicts. The
    rest mirror the command's options.
    """
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_free(folder, resume)
    columns = Columns(text, text_pair, label, adversarial, response=response)
    dataset = read_dataset(data, columns, encoding, rows, label_map)
    if rows is None:
        dataset = sampled_if_large(dataset, seed, "--rows")
    choice = AttackChoice(attacks, suite, dataset)
    task = TaskChoice(dataset, label_map, target, evade, device)
    owners = choice.settings_classes() | task.settings_classes()
    configured = configure(owners, settings, graph=checked_graph(graph), template=prompt)
    if dataset.is_dialogue:
        victim: Victim = ReplyVictim(load_writer(model, tokenizer, device, configured["reply"]))
    else:
        victim = _classifier(model, tokenizer, device, dataset, label_map, prompt)
    plan = choice.plan(configured, victim, device, seed, max_queries)
    return run_audit(task.judge(Scorer(victim), plan, configured), folder, resume)


def run_audit(judge: AuditTask, folder: Path | None, resume: bool, name: str = "model") -> Audit:
    task = "Attacking" + f" ({name})" * (name != "model")
    with weights_kept_packed():
        run = Auditor(judge).run(folder, resume, task)
    if folder:
        write_page(compare_runs({name: run}), folder / REPORT)
    return Audit(run.summary, run.results, folder)


def _classifier(
    model: Any,
    tokenizer: Any,
    device: str | None,
    data: Dataset,
    label_map: LabelMap | None,
    prompt: str | None,
) -> Victim:
    samples = [row.texts for row in data.spread(_SAMPLES_FOR_A_FUNCTION).rows]
    classes = new_classes(data, label_map)
    if prompt is None:
        return load_victim(model, tokenizer, device, samples, classes)
    check_prompt(prompt, len(samples[0]))
    words = dict.fromkeys([*classes, *map(label_name, (label_map or {}).values())])
    return load_prompted(model, tokenizer, device, prompt, list(words))
