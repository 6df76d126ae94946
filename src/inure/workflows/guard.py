"""`inure.guard`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from inure.attacks.scorer import QUERIES_FOR_NOISE, Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.thresholds import ThresholdChoice
from inure.data.columns import Columns
from inure.data.dataset import Dataset
from inure.data.pairs import read_pairs
from inure.data.rows import every_row
from inure.errors import InputError
from inure.folders import check_free, claim
from inure.guarding.asking import JOURNAL
from inure.guarding.fit import Fitting, Lessons, planned_queries
from inure.guarding.guarded import Guarded
from inure.guarding.record import GUARD
from inure.guarding.settings import GuardSettings
from inure.guarding.stored import read_record
from inure.languages.chinese.graph import checked_graph
from inure.languages.known import code_named
from inure.progress import never_silent, note
from inure.reading.restorer import Restorer
from inure.reporting.guard_card import write_guard_card
from inure.runtime.http.options import http_options, is_url
from inure.seeds import fingerprint, rng_for
from inure.settings import configure
from inure.workflows.audit import classifier_for, first_queries, run_audit
from inure.workflows.call import call_of
from inure.workflows.cost import Cost, audit_steps, turns_in
from inure.workflows.guard_folder import MOST_PROBES, check_is_the_same, described, with_probes
from inure.workflows.hardening import Hardening, write_reports
from inure.workflows.options import GuardOptions, taking
from inure.workflows.rows import read_rows
from inure.workflows.task import TaskChoice
from inure.workflows.victims import source_of

_AUDITED_ROWS_OF_A_SERVICE = 100


@taking(GuardOptions)
@never_silent("guarding")
def guard(options: GuardOptions) -> Hardening:
    """Defend a filter for the label `evade` without training it, and audit it before and after.

    `model` is anything that `audit` takes. Whatever it flags stays flagged, and the guard flags at
    most `added_false_positive_rate` of benign texts besides. `data` should be rows that the model
    was not trained on. Without `eval`, some are held out for the audits.
    """
    call = call_of("guard", options)
    folder = Path(options.out).expanduser()
    check_free(folder, options.resume)
    http, settings = http_options(options.api, options.headers, options.settings, is_run=True)
    language = options.language and code_named(options.language)
    added = _added_rate(options)
    asked = ThresholdChoice(options.threshold, options.false_positive_rate)
    fitted, task, choice, configured = _chosen(options, settings)
    held = task.data
    own: GuardSettings = configured["guard"]
    lessons = _lessons(own, options.encoding)

    source = source_of(options.model, options.tokenizer, options.device, http)
    victim = classifier_for(source, task, options.prompt)
    if victim.is_guarded:
        raise InputError(f"{source.name} is guarded already. Give `inure guard` the bare model.")
    task = task.for_model(victim, options.seed)
    matched, aim = task.labels_and_aim(victim)
    victim, watched = task.decided(victim), asked.watched(victim, matched, aim.evade)
    rate = None if victim.gives_labels_only else options.false_positive_rate
    fitting = Fitting(victim, matched, watched, added, rate, own, options.seed)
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
            added,
            fingerprint(lessons.pairs, lessons.honest),
        ],
        **plan.setup(),
    }
    with claim(folder, setup, options.resume):
        if not (folder / GUARD).exists():
            with victim.under_audit(options.seed):
                found = described(source, victim, options.prompt, len(held.rows[0].texts))
                record, learnt = fitting.fit(task.spare, found, language, lessons, folder / JOURNAL)
            Restorer(record.languages, learnt).save(folder)
            with_probes(record, victim).write(folder)
        (folder / JOURNAL).unlink(missing_ok=True)
        # Read back from the disk, so that the figures are for what the user will load.
        record = read_record(folder)
        check_is_the_same(victim, record, source.is_network, folder)
        guarded = Guarded(victim, record, Restorer.load(folder).learnt)
        task = replace(task, thresholds=asked)
        bare = victim if rate is None else task.decided(victim)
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
        comparison = write_reports(result)
        write_guard_card(comparison, record, folder)
    return result


def dry_run(options: GuardOptions) -> Cost:
    """What `guard` would ask of the model, which is neither loaded nor called."""
    http, settings = http_options(options.api, options.headers, options.settings, is_run=True)
    fitted, task, choice, configured = _chosen(options, settings)
    is_remote, rows = is_url(options.model), len(fitted.rows)
    labels = len(fitted.label_columns) if options.evade is None else 1
    audited = task, choice, is_remote, options.max_queries
    steps = {
        "the form of its answers": first_queries(task),
        "the fit": planned_queries(rows, configured["guard"], is_remote, labels),
        "the guard's probes": 2 * MOST_PROBES + QUERIES_FOR_NOISE,
        "the threshold": turns_in(task.spare) * (options.false_positive_rate is not None),
        "the audit of the bare model": sum(audit_steps(*audited).values()),
        "the audit of the guard": sum(audit_steps(*audited, is_guarded=True).values()),
    }
    return Cost(steps, options.model, http)


def _chosen(
    options: GuardOptions, settings: Mapping[str, object]
) -> tuple[Dataset, TaskChoice, AttackChoice, dict[str, Any]]:
    """The rows to fit on, the audits' task and attacks, and each component's settings."""
    if options.evade is None and not options.labels:
        raise InputError(
            "A guard is for a filter. Name the label that it should catch with --evade."
        )
    given = ThresholdChoice(options.threshold)
    fitted, held, _ = read_rows(options, options.columns(), given)
    is_unasked = options.eval is None and options.eval_rows is None
    if is_url(options.model) and is_unasked and len(held.rows) > _AUDITED_ROWS_OF_A_SERVICE:
        note(f"A service is audited on {_AUDITED_ROWS_OF_A_SERVICE} of them. See --eval-rows.")
        drawn = rng_for(options.seed, "sample").sample(held.rows, _AUDITED_ROWS_OF_A_SERVICE)
        held = replace(held, rows=sorted(drawn, key=lambda row: row.index))
    task = TaskChoice(
        held, options.label_map, None, options.evade, options.device, given, fitted.rows
    )
    choice = AttackChoice(options.attacks, options.suite, held, True)
    owners = choice.settings_classes() | {"guard": GuardSettings}
    configured = configure(
        owners, settings, graph=checked_graph(options.graph), template=options.prompt
    )
    return fitted, task, choice, configured


def _added_rate(options: GuardOptions) -> float:
    """Of a rate for the two together, the model keeps at least half."""
    if not 0 < (added := options.added_false_positive_rate) < 1:
        raise InputError(
            f"--added-false-positive-rate is a share above 0 and below 1, not {added}."
        )
    return min(added, (options.false_positive_rate or 2) / 2)


def _lessons(settings: GuardSettings, encoding: str) -> Lessons:
    pairs = read_pairs(settings.pairs, Columns(), encoding) if settings.pairs else ()
    rows = every_row(settings.honest, Columns(), encoding, None) if settings.honest else ()
    return Lessons(list(pairs), [text for row in rows for text in row.texts if text.strip()])
