"""A model in int8 is another model, so its thresholds are set again and it is audited again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.thresholds import ThresholdChoice, is_benign
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.data.labels import LabelMap
from inure.data.sources import Data, file_and_sheet
from inure.errors import InputError
from inure.guarding.guarded import Guarded
from inure.guarding.stored import read_record
from inure.progress import note
from inure.registry import Component
from inure.reporting.page import write_page
from inure.results.lines import LabelLine
from inure.results.run import REPORT, SUMMARY, AnyRun, read_run
from inure.runtime.answer_form import Expected
from inure.runtime.defended import Defended
from inure.runtime.kinds import is_name
from inure.runtime.onnx.record import ExportRecord
from inure.runtime.victim import Victim
from inure.seeds import rng_for
from inure.settings import configure
from inure.text.spans import TEXT_FIELDS, Texts, named
from inure.workflows.audit import Audit, compare, run_audit
from inure.workflows.rows import read_for_training
from inure.workflows.task import TaskChoice
from inure.workflows.victims import source_of

INNER = "model"
"""Where an exported guard keeps its model."""
_MOST_BENIGN_ROWS, _LEAST_BENIGN_ROWS = 2000, 8


def opened(folder: Path, name: str) -> Victim:
    victim = source_of(folder).classifier((), Expected())
    victim.name = name
    return victim


@dataclass(frozen=True)
class Int8Options:
    """Those of `export` that only `quantize` needs."""

    data: Data | None
    eval: Data | None
    columns: Columns
    encoding: str
    limits: tuple[int | None, int | None]
    label_map: LabelMap | None
    evade: object
    attacks: Component | Sequence[Component] | None
    suite: str | None
    max_queries: int | None
    settings: Mapping[str, object] | None
    seed: int

    def or_audited_rows(self, source: Any) -> "Int8Options":
        """Without data, the rows of the folder's own audit: half to calibrate, half to audit."""
        run = Path(source).expanduser() / "audit" / "after" if is_name(source) else None
        if self.data is not None or not run or not (run / SUMMARY).is_file():
            return self
        earlier = read_run(run)
        if not (rows := _audited_rows(earlier)):
            return self
        note(f"Using the rows of {run}. --data names others.")
        half = len({" ".join(row["text"].casefold().split()) for row in rows}) // 2
        evaded = next(iter(earlier.summary.goal.get("evade", ())), None)
        return replace(
            self,
            data=rows,
            limits=(None, self.limits[1] or (half if self.eval is None else None)),
            label_map=self.label_map or earlier.summary.setup["labels"],
            evade=evaded if self.evade is None else self.evade,
        )


def _audited_rows(run: AnyRun) -> list[dict[str, str]]:
    """A text that the folder withholds is read from the audited file, if that is still the same."""
    lines = {one.row: one for one in run.results if isinstance(one, LabelLine)}
    if any(one.marks for one in lines.values()):
        return []
    rows = {at: one.model_dump(include={*TEXT_FIELDS, "label"}) for at, one in lines.items()}
    if all(row["text"] for row in rows.values()):
        return list(rows.values())
    source, given = run.summary.data, run.summary.call.options
    if not file_and_sheet(source)[0].is_file():
        return []
    columns = Columns(*(given.get(one, [None])[0] for one in ("--text", "--text-pair", "--label")))
    encoding = given.get("--encoding", ["utf-8"])[0]
    read = read_dataset(source, columns, encoding, None, run.summary.setup["labels"]).rows
    found = {row.index: named(TEXT_FIELDS, row.texts) | {"label": row.label} for row in read}
    is_same = all(
        at in found
        and row["label"] == found[at]["label"]
        and row["text"] in ("", found[at]["text"])
        for at, row in rows.items()
    )
    return [found[at] for at in rows] if is_same else []


class Int8Check:
    """It reads and checks its rows and options when it is made, before any long work."""

    def __init__(self, options: Int8Options, data: Data, original: Victim) -> None:
        evade, decision, seed = options.evade, original.decision, options.seed
        self._thresholds = dict(decision.thresholds)
        watched = original.guard_checks()[0] if isinstance(original, Defended) else set()
        if watched and (decision.multi_label or len(original.classes) == 2):
            # The model's own rule is then a threshold of one half.
            self._thresholds = dict.fromkeys(watched, 0.5) | self._thresholds
        if evade is None and (watched or self._thresholds) and not decision.multi_label:
            evade = original.classes[min(watched or self._thresholds)]
        others, held, _ = read_for_training(
            *(data, options.eval, options.columns, options.encoding, options.limits),
            *(options.label_map, seed, ThresholdChoice()),
        )
        task = TaskChoice(held, options.label_map, None, evade, None, spare=others.rows)
        self._task, self._options = task.for_model(original, seed), options
        self._choice = AttackChoice(options.attacks, options.suite, held, evade is not None)
        self._settings = configure(self._choice.settings_classes(), options.settings)
        labels, _ = self._task.labels_and_aim(original)
        rows = rng_for(seed, "int8").sample(self._task.spare, len(self._task.spare))
        self._benign = {
            at: [row.texts for row in rows if is_benign(row, labels, at)][:_MOST_BENIGN_ROWS]
            for at in self._thresholds
        }
        for at, benign in self._benign.items():
            if len(benign) < _LEAST_BENIGN_ROWS:
                raise InputError(
                    f"--quantize sets the threshold of {original.classes[at]} on benign rows, and "
                    f"has {len(benign)} besides those that it audits. Name more with --data."
                )

    def calibrate(self, exact: Victim, folder: Path) -> None:
        """So that it flags as many benign rows as the exact model does."""
        models = exact, opened(folder, exact.name)
        scorers = [Scorer(one.victim if isinstance(one, Guarded) else one) for one in models]
        scale, moved = exact.decision.scale, {}
        for at, benign in self._benign.items():
            before, after = (_evidence(scorer, benign, at) for scorer in scorers)
            bar = scale.evidence_of(self._thresholds[at])
            new = bar + shift_for(before, after, int((before >= bar).sum()))
            moved[at] = scale.score_of(new)
            note(
                f"Of {len(benign):,} benign rows, int8 flags {(after >= new).sum()} as "
                f"{exact.classes[at]} and float32 {(before >= bar).sum()}."
            )
        record = read_record(folder) if exact.is_guarded else ExportRecord.read(folder)
        record.model_copy(update={"decision": exact.decision.with_thresholds(moved)}).write(folder)

    def audits(self, exact: Victim, small: Victim, folder: Path) -> dict[str, Audit]:
        options, audits = self._options, {}
        for name, victim in (("before", exact), ("after", small)):
            plan = self._choice.plan(
                self._settings, victim, None, options.seed, options.max_queries
            )
            task = self._task.audit_task(Scorer(victim), plan, self._settings)
            audits[name] = run_audit(
                task, folder / "audit" / name, False, name, withheld="all rows"
            )
        write_page(compare(audits), folder / REPORT)
        return audits


def shift_for(before: NDArray[np.float64], after: NDArray[np.float64], flagged: int) -> float:
    """How far the log-odds of benign rows have moved, where the threshold lies.

    The two are compared rank by rank around that of the last false positive, since one rank alone
    would make the threshold as unsteady as a single row.
    """
    ranks = slice(flagged // 2, max(2 * flagged - flagged // 2, 4))
    return float(np.median(np.sort(after)[::-1][ranks] - np.sort(before)[::-1][ranks]))


def _evidence(scorer: Scorer, inputs: Sequence[Texts], at: int) -> NDArray[np.float64]:
    victim, evidence = scorer.victim, []
    for score in scorer.scores(victim.encode(inputs)):
        if isinstance(score, str):
            raise InputError(f"{victim.name} failed on a row, with {score}.")
        evidence.append(victim.decision.evidence(score, at))
    return np.array(evidence)
