"""`inure.harden`."""

from pathlib import Path

from inure import defaults
from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.thresholds import ThresholdChoice
from inure.folders import check_free, claim
from inure.languages.chinese.graph import checked_graph
from inure.models.folder import save_thresholds
from inure.models.loading import as_victim
from inure.progress import never_silent
from inure.reporting.card import write_card
from inure.training.combination import MethodChoice
from inure.workflows.audit import run_audit
from inure.workflows.call import call_of
from inure.workflows.hardening import Hardening, write_reports
from inure.workflows.options import HardenOptions, taking
from inure.workflows.rows import read_rows
from inure.workflows.task import TaskChoice
from inure.workflows.training_run import TrainingRun


@taking(HardenOptions)
@never_silent("hardening")
def harden(options: HardenOptions) -> Hardening:
    """Train `model` on `data` into the folder `out`, and audit it before and after.

    `model` is a fine-tuned classifier, which stays unchanged. For the name of a bare encoder, or a
    model that writes text, "before" is a plain fine-tune on the same rows. Without `eval`, rows of
    `data` are held out.
    """
    call = call_of("harden", options)
    folder = Path(options.out).expanduser()
    check_free(folder, options.resume)
    chosen = MethodChoice(options.method or defaults.METHOD)
    thresholds = ThresholdChoice(options.threshold, options.false_positive_rate)
    training, held, spare = read_rows(options, options.columns(options.response), thresholds)
    task = TaskChoice(
        held, options.label_map, options.target, options.evade, options.device, thresholds, spare
    )
    choice = AttackChoice(options.attacks, options.suite, held, options.evade is not None)
    training_run = TrainingRun(options.model, options.tokenizer, chosen, training, task, choice)
    training_run.set_up(
        options.settings, checked_graph(options.graph), options.seed, options.max_queries
    )
    with claim(folder, training_run.setup, options.resume):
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
        comparison = write_reports(hardening)
        write_card(comparison, after, folder, chosen.name, len(training.rows))
    return hardening
