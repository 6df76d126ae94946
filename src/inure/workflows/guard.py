"""`inure.guard`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.thresholds import ThresholdChoice, is_benign
from inure.data.columns import Columns
from inure.data.labels import LabelMatch
from inure.data.pairs import read_pairs
from inure.data.rows import Row
from inure.errors import InputError
from inure.folders import check_free, claim
from inure.guarding.fit import Fitting
from inure.guarding.record import GUARD, GuardRecord
from inure.guarding.settings import GuardSettings
from inure.languages.chinese.graph import checked_graph
from inure.languages.known import language_named
from inure.progress import note
from inure.reading.restorer import Restorer
from inure.reporting.guard_card import write_guard_card
from inure.reporting.page import write_page
from inure.results.run import REPORT
from inure.results.statistics import wilson_interval
from inure.runtime.defended import with_decision
from inure.runtime.http.options import http_options
from inure.runtime.victim import Victim
from inure.settings import configure
from inure.workflows.audit import classifier_for, run_audit
from inure.workflows.call import call_of
from inure.workflows.guard_folder import described, with_probes
from inure.workflows.hardening import Hardening, comparison_of
from inure.workflows.options import GuardOptions, taking
from inure.workflows.rows import read_rows
from inure.workflows.task import TaskChoice
from inure.workflows.victims import source_of


@taking(GuardOptions)
def guard(options: GuardOptions) -> Hardening:
    """Defend a filter for the label `evade` without training it, and audit it before and after.

    `model` is anything that `audit` takes. The guard keeps its false-positive rate, or has the one
    asked for. `data` should be rows that the model was not trained on. Without `eval`, some are
    held out for the audits.
    """
    call = call_of("guard", options)
    folder = Path(options.out).expanduser()
    check_free(folder, options.resume)
    if options.evade is None and not options.labels:
        raise InputError(
            "A guard is for a filter. Name the label that it should catch with --evade."
        )
    http, settings = http_options(options.api, options.headers, options.settings, is_run=True)
    language = options.language and language_named(options.language).name
    asked = ThresholdChoice(options.threshold, options.false_positive_rate)
    given = ThresholdChoice(options.threshold)
    fitted, held, _ = read_rows(options, options.columns(), given)
    task = TaskChoice(
        held, options.label_map, None, options.evade, options.device, given, fitted.rows
    )
    choice = AttackChoice(options.attacks, options.suite, held, True)
    owners = choice.settings_classes() | {"guard": GuardSettings}
    configured = configure(
        owners, settings, graph=checked_graph(options.graph), template=options.prompt
    )
    own: GuardSettings = configured["guard"]
    pairs = list(read_pairs(own.pairs, Columns(), options.encoding)) if own.pairs else []

    source = source_of(options.model, options.tokenizer, options.device, http)
    victim = classifier_for(source, task, options.prompt)
    if victim.is_guarded:
        raise InputError(f"{source.name} is guarded already. Give `inure guard` the bare model.")
    task = task.for_model(victim, options.seed)
    matched, aim = task.labels_and_aim(victim)
    victim, watched = task.decided(victim), asked.watched(victim, matched, aim.evade)
    fitting = Fitting(victim, matched, watched, options.false_positive_rate, own, options.seed)
    fitting.check(task.spare)
    plan = choice.plan(configured, victim, options.device, options.seed, options.max_queries)
    setup = {
        "command": "guard",
        "model": [victim.fingerprint(), victim.state(), victim.defences()],
        "data": fitted.fingerprint(),
        "eval": held.fingerprint(),
        "options": [
            str(options.evade),
            options.threshold,
            options.false_positive_rate,
            language,
            own.model_dump(),
        ],
        **plan.setup(),
    }
    with claim(folder, setup, options.resume):
        if not (folder / GUARD).exists():
            note(
                f"Calibrating on {fitted.source}. If {victim.name} was trained on those rows, its "
                "scores there flatter it, and the guard will flag more benign texts than it says."
            )
            with victim.under_audit(options.seed):
                found = described(source, victim, options.prompt, len(held.rows[0].texts))
                record, restorer = fitting.fit(task.spare, found, language, pairs)
            restorer.save(folder)
            with_probes(record, victim).write(folder)
        # Read back from the disk, so that the figures are for what the user will load.
        record, restorer = GuardRecord.read(folder), Restorer.load(folder)
        guarded = record.around(victim, restorer)
        guarded.flags = list(_doubts_about_the_rate(guarded, record, task.data.rows, matched))
        keeps_its_own = options.false_positive_rate is None or victim.gives_labels_only
        bare = victim if keeps_its_own else with_decision(victim, record.decision)
        task = replace(task, thresholds=asked)
        audits = {
            name: run_audit(
                task.audit_task(Scorer(one), plan, configured),
                folder / "audit" / name,
                True,
                name,
                call,
            )
            for name, one in (("before", bare), ("after", guarded))
        }
        result = Hardening(folder, **audits)
        comparison = comparison_of(result)
        write_page(comparison, folder / REPORT)
        write_page(comparison, folder / "audit" / "after" / REPORT)
        write_guard_card(comparison, record, folder)
    return result


def _doubts_about_the_rate(
    guarded: Victim, record: GuardRecord, rows: Sequence[Row], labels: LabelMatch
) -> Iterator[str]:
    for at, (label, fitted) in zip(record.shifts, record.calibration.items(), strict=True):
        low, high = fitted.interval
        note(
            f"On {fitted.rows:,} benign rows the guard flags {fitted.false_positive_rate:.1%} as "
            f"{label} (95% interval {low:.1%} to {high:.1%})."
        )
        scores = Scorer(guarded).exact([row.texts for row in rows if is_benign(row, labels, at)])
        flagged = sum(isinstance(one, str) or at in guarded.decision.raised(one) for one in scores)
        if scores and wilson_interval(flagged, len(scores))[0] > high:
            yield (
                f"calibration: The guard flags {flagged / len(scores):.1%} of the held-out benign "
                f"rows as {label}, and {fitted.false_positive_rate:.1%} of those that it was "
                "calibrated on. The model may have been trained on them. Give `inure guard` rows "
                "that the model has not seen."
            )
