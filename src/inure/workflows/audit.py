"""`inure.audit`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.rejecting import Rejected
from inure.auditing.runner import Auditor
from inure.auditing.task import AuditTask
from inure.auditing.thresholds import ThresholdChoice
from inure.data.dataset import Dataset, read_dataset
from inure.data.rows import Row, label_name
from inure.data.split import sampled_if_large
from inure.errors import InputError
from inure.folders import check_free
from inure.languages.chinese.graph import checked_graph
from inure.progress import never_silent
from inure.reporting.page import AnyComparison, compare_runs, write_page
from inure.results.lines import as_line
from inure.results.privacy import Withheld, without_texts
from inure.results.run import REPORT, AnyRun, Run
from inure.results.summary import Call, as_summary
from inure.runtime.http.options import http_options, is_url
from inure.runtime.victim import Victim
from inure.seeds import rng_for
from inure.settings import at_least_one, configure
from inure.text.spans import Texts
from inure.workflows.call import call_of
from inure.workflows.cost import Cost, audit_steps, readings, turns_in
from inure.workflows.guard_folder import MOST_PROBES, guard_folder
from inure.workflows.model_source import ModelSource
from inure.workflows.options import AuditOptions, taking
from inure.workflows.task import ROWS_TO_CHECK_LABEL_ORDER, TaskChoice
from inure.workflows.victims import source_of

_SAMPLES_FOR_A_FUNCTION = 16
MOST_SPARE_ROWS = 5000


@dataclass(frozen=True)
class Audit:
    """`summary` is as in `summary.json`, and `results` holds the lines of `results.jsonl`.

    They have their texts here, also where the folder withholds those.
    """

    summary: dict[str, Any] = field(repr=False)
    results: list[dict[str, Any]] = field(repr=False)
    folder: Path | None
    withheld: Withheld = field(default="nothing", repr=False)

    @property
    def clean_accuracy(self) -> float:
        if "clean_accuracy" not in self.summary:
            raise InputError("Replies have no accuracy. Their scores are in summary['clean'].")
        return self.summary["clean_accuracy"]

    @property
    def robust_accuracy(self) -> float:
        return self.summary["robust_accuracy"]

    def __str__(self) -> str:
        return compare({"model": self}).findings()


def run_of(audit: Audit) -> AnyRun:
    """As its folder has it, so that no page shows more."""
    summary = as_summary(audit.summary)
    lines = [without_texts(as_line(one), audit.withheld, summary.goal) for one in audit.results]
    return Run(summary, lines, audit.folder)


def compare(audits: Mapping[str, Audit]) -> AnyComparison:
    return compare_runs({name: run_of(each) for name, each in audits.items()})


@taking(AuditOptions)
@never_silent("auditing")
def audit(options: AuditOptions) -> Audit:
    """Attack `model` on `data`. With `out`, also write a run folder there.

    `model` is a hub name, a folder, a URL, a model with its tokenizer, a pipeline, a scikit-learn
    pipeline, or a function from a list of texts to scores or labels. With `prompt`, it is a causal
    language model. If `data` holds dialogues, or sources and targets, it is a model or a function
    that writes text. `data` is a file, a data frame, a `datasets.Dataset` or a list of dicts. The
    rest mirror the command's options.
    """
    call = call_of("audit", options)
    folder = None if options.out is None else Path(options.out).expanduser()
    if folder:
        check_free(folder, options.resume)
    http, settings = http_options(options.api, options.headers, options.settings, is_run=True)
    task, choice = _chosen(options)
    owners = choice.settings_classes() | task.settings_classes()
    configured = configure(
        owners, settings, graph=checked_graph(options.graph), template=options.prompt
    )
    source = source_of(options.model, options.tokenizer, options.device, http, options.guarded)
    if task.data.is_dialogue:
        victim: Victim = source.writer(configured["reply"])
    else:
        victim = classifier_for(source, task, options.prompt)
    task = task.for_model(victim, options.seed)
    plan = choice.plan(configured, victim, options.device, options.seed, options.max_queries)
    scorer = Scorer(task.decided(victim))
    return run_audit(task.audit_task(scorer, plan, configured), folder, options.resume, call=call)


def dry_run(options: AuditOptions) -> Cost:
    """What `audit` would ask of the model, which is neither loaded nor called."""
    http, settings = http_options(options.api, options.headers, options.settings, is_run=True)
    task, choice = _chosen(options)
    configure(choice.settings_classes() | task.settings_classes(), settings)
    model = options.model if options.guarded is None else options.guarded
    is_guarded = guard_folder(options.model) is not None
    steps = {
        "the guard's probes": MOST_PROBES * is_guarded,
        "the form of its answers": first_queries(task),
        "the threshold": turns_in(task.spare) * readings(is_guarded),
        **audit_steps(task, choice, is_url(model), options.max_queries, is_guarded),
    }
    return Cost(steps, model, http)


def _chosen(options: AuditOptions) -> tuple[TaskChoice, AttackChoice]:
    thresholds = ThresholdChoice(options.threshold, options.false_positive_rate)
    columns = options.columns(options.response)
    at_least_one(rows=options.rows)
    more = MOST_SPARE_ROWS * (options.false_positive_rate is not None)
    whole = read_dataset(
        options.data,
        columns,
        options.encoding,
        options.rows and options.rows + more,
        options.label_map,
    )
    dataset, spare = audited_and_spare(whole, options.rows, bool(more), options.seed, "--rows")
    choice = AttackChoice(options.attacks, options.suite, dataset, options.evade is not None)
    task = TaskChoice(
        dataset, options.label_map, options.target, options.evade, options.device, thresholds, spare
    )
    return task, choice


def audited_and_spare(
    whole: Dataset, rows: int | None, needs_spare: bool, seed: int, option: str
) -> tuple[Dataset, list[Row]]:
    """The first `rows` or a sample; and where a threshold is to be chosen, the others."""
    dataset = (
        replace(whole, rows=whole.rows[:rows]) if rows else sampled_if_large(whole, seed, option)
    )
    taken = {row.index for row in dataset.rows}
    others = [row for row in whole.rows if row.index not in taken and needs_spare]
    return dataset, rng_for(seed, "spare").sample(others, min(len(others), MOST_SPARE_ROWS))


def run_audit(
    task: AuditTask,
    folder: Path | None,
    resume: bool,
    name: str = "model",
    call: Call | None = None,
    withheld: Withheld = "nothing",
) -> Audit:
    if call and call.command != "audit":  # The run lies in a model's folder.
        withheld = "benign rows"
    call = call and call.model_copy(update={"trainable": task.scorer.victim.has_gradients})
    auditor = Auditor(task, call, Rejected.read(folder), withheld)
    run = auditor.run(folder, resume, "Attacking" + f" ({name})" * (name != "model"))
    lines = [line.model_dump() for line in run.results]
    result = Audit(run.summary.model_dump(), lines, folder, withheld)
    if folder:
        write_page(compare({name: result}), folder / REPORT)
    return result


def first_queries(task: TaskChoice) -> int:
    """The most that `classifier_for` makes."""
    checked = min(len(task.data.rows) + len(task.spare), ROWS_TO_CHECK_LABEL_ORDER)
    return len(_samples_of(task)) + checked * (not task.label_map)


def _samples_of(task: TaskChoice) -> list[Texts]:
    rows = task.data.spread(_SAMPLES_FOR_A_FUNCTION).rows
    of_each_label = list({row.label: row for row in task.data.rows}.values())
    return list(dict.fromkeys(row.texts for row in rows + of_each_label[:_SAMPLES_FOR_A_FUNCTION]))


def classifier_for(source: ModelSource, task: TaskChoice, prompt: str | None) -> Victim:
    samples = _samples_of(task)
    if prompt is None:
        victim = source.classifier(samples, task.expected())
        task.check_label_order(victim, replace(task.data, rows=[*task.data.rows, *task.spare]))
        return victim
    from inure.models.classifier.prompted import check_prompt
    from inure.models.loading import load_prompted

    check_prompt(prompt, len(samples[0]))
    words = [*task.expected().labels, *map(label_name, (task.label_map or {}).values())]
    return load_prompted(
        source.model, source.tokenizer, source.device, prompt, list(dict.fromkeys(words))
    )
