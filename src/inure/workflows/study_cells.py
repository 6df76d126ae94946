"""One cell of a study: train, audit, score the further files, and record it."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.thresholds import ThresholdChoice
from inure.data.columns import Columns
from inure.data.dataset import Dataset, read_dataset
from inure.data.sources import file_and_sheet
from inure.errors import InputError, unknown_name
from inure.folders import SETUP, claim, read_json, write_json
from inure.models.folder import is_saved
from inure.models.hub import pick_device
from inure.models.loading import as_victim, is_bare_encoder, load_network
from inure.results.run import read_run
from inure.runtime.manifest import read_manifest
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.studying import cost
from inure.studying.file import Cell, DataPart, StepPart, StudyFile
from inure.studying.labels import scored, with_label_noise
from inure.studying.tables import Measure, measures_of
from inure.training.combination import MethodChoice
from inure.training.settings import FineTuningSettings
from inure.workflows import generator
from inure.workflows.audit import audit, run_audit
from inure.workflows.pretrain import pretrain
from inure.workflows.rows import read_for_training
from inure.workflows.task import TaskChoice
from inure.workflows.training_run import TrainingRun

_RECORD, _FORMAT = "cell.json", 1
_UNTRAINED = ("none", "prompt")
_TRAINER_KEYS = FineTuningSettings.model_fields.keys()
_PLACE = re.compile(r"\A\{([\w-]+)\}")


class CellRunner:
    def __init__(
        self, design: StudyFile, out: Path, beside: Path, data: Path | None, device: str | None
    ) -> None:
        self._design, self._out, self._device = design, out, device
        self._beside, self._data = beside, data

    def is_finished(self, cell: Cell) -> bool:
        """Also raises `InputError` for a cell that has changed, or names what does not exist."""
        if cell.method not in _UNTRAINED:
            MethodChoice(cell.method)
        identity, folder = self._identity(cell), self._folder(cell)
        begun = (
            read_json(path, _FORMAT) for path in (folder / _RECORD, folder / SETUP) if path.exists()
        )
        if any(stored["identity"] != identity for stored in begun):
            raise InputError(
                f"The data or settings of the cell “{cell.title}” have changed since it ran. "
                f"Delete {folder}, or give --out a new folder."
            )
        return (folder / _RECORD).exists()

    def measures(self, cell: Cell) -> dict[str, Measure]:
        folder = self._folder(cell)
        run = None if cell.audit.is_skipped else read_run(folder / "audit" / "after")
        return measures_of(run, read_json(folder / _RECORD, _FORMAT))

    def run(self, cell: Cell) -> None:
        folder, part, model = self._folder(cell), cell.data, self._made(cell.model)
        settings = {k: self._made(v) if isinstance(v, str) else v for k, v in cell.settings.items()}
        record: dict[str, Any] = {"format": _FORMAT, "identity": self._identity(cell)}
        if cell.method in _UNTRAINED:
            folder.mkdir(parents=True, exist_ok=True)
            if not cell.audit.is_skipped:
                self._audit_as_it_is(cell, model, settings)
            is_scored = part.scores and cell.method == "none" and not is_bare_encoder(model)
            victim = as_victim(load_network(model, None, self._device)) if is_scored else None
            scores = self._scores(victim, part) if victim else {}
            write_json(folder / _RECORD, record | {"seconds": None, "scores": scores})
            return
        training, held = self._rows(part)
        if cell.label_noise:
            training = with_label_noise(training, cell.label_noise, cell.seed)
        task = TaskChoice(held, part.label_map, None, part.evade, self._device)
        attacks = self._attacks(cell, held)
        training_run = TrainingRun(model, None, MethodChoice(cell.method), training, task, attacks)
        training_run.set_up(settings, None, cell.seed, cell.audit.max_queries)
        with claim(folder, training_run.setup | {"identity": record["identity"]}, resume=True):
            victim = as_victim(training_run.train_alone(folder))
            if attacks is not None:
                audited, out = training_run.audit_task(Scorer(victim)), folder / "audit" / "after"
                run_audit(audited, out, resume=True, withheld="benign rows")
            record["seconds"] = read_manifest(str(folder))["training"]["seconds"]
            write_json(folder / _RECORD, record | {"scores": self._scores(victim, part)})

    def forecast(self, cell: Cell) -> float:
        step = self._design.steps.get(cell.model.strip("{}"))
        model, device = (step and step.model) or cell.model, str(pick_device(self._device))
        training, held = self._rows(cell.data)
        attacks = len(self._attacks(cell, held) or ())
        seconds = cost.audit_seconds(model, held, attacks, device)
        if cell.method in _UNTRAINED:
            return seconds
        given = {k: v for k, v in cell.settings.items() if k in _TRAINER_KEYS}
        trainer = FineTuningSettings(**given).resolved(len(training.rows), cost.width_of(model))
        return seconds + cost.training_seconds(
            model, cell.method, training, trainer.epochs or 1, device
        )

    def _attacks(self, cell: Cell, held: Dataset) -> AttackChoice | None:
        if cell.audit.is_skipped:
            return None
        evades = cell.data.evade is not None
        return AttackChoice(cell.audit.attacks, cell.audit.suite, held, evades)

    def _audit_as_it_is(self, cell: Cell, model: str, settings: Any) -> None:
        part, is_prompted = cell.data, cell.method == "prompt"
        if part.eval is None or (is_prompted and part.prompt is None):
            raise InputError(f"{cell.method} needs eval{' and prompt' * is_prompted} in its data.")
        options = part.model_dump(include={"text", "text_pair", "label", "response", "encoding"})
        audit(
            model,
            self._file(part.eval),
            out=self._folder(cell) / "audit" / "after",
            **options | cell.audit.model_dump(),
            rows=part.eval_rows,
            prompt=part.prompt if is_prompted else None,
            label_map=part.label_map,
            evade=part.evade,
            settings={k: v for k, v in settings.items() if k not in _TRAINER_KEYS},
            device=self._device,
            resume=True,
        )

    def _rows(self, part: DataPart) -> tuple[Dataset, Dataset]:
        files = self._file(part.train), part.eval and self._file(part.eval)
        limits = None if part.max_characters else part.rows, part.eval_rows
        # The same rows for every seed, so that they can be compared one by one.
        training, held, _ = read_for_training(
            *files, _columns(part), part.encoding, limits, part.label_map, 0, ThresholdChoice()
        )
        if longest := part.max_characters:
            short = [row for row in training.rows if sum(map(len, row.input)) <= longest]
            if not short:
                raise InputError(f"Every row of {part.train} has over {longest} characters.")
            training = replace(training, rows=short[: part.rows])
        return training, held

    def _scores(self, victim: Victim, part: DataPart) -> dict[str, Any]:
        options = _columns(part), part.encoding, part.score_rows, part.label_map
        return {
            name: scored(victim, read_dataset(self._file(file), *options), part.label_map)
            for name, file in part.scores.items()
        }

    def _folder(self, cell: Cell) -> Path:
        readable = re.sub(r"[^\w=+.]+", "-", f"{cell.data_name}-{cell.method_name}-{cell.seed}")
        return self._out / "cells" / f"{readable[:80]}-{fingerprint(cell.title)[:6]}"

    def _identity(self, cell: Cell) -> str:
        part = cell.data
        files = [part.train, *([part.eval] if part.eval else []), *part.scores.values()]
        used = {str(value).strip("{}") for value in (cell.model, *cell.settings.values())}
        steps = {k: v.model_dump() for k, v in self._design.steps.items() if k in used}
        return fingerprint(cell.model_dump(), steps, [_digest(self._file(one)) for one in files])

    def _file(self, name: str) -> str:
        """A hub data set as it is. A path counts from --data, or else from the study file."""
        if name.startswith("hub:"):
            return name
        path = (self._data or self._beside) / Path(name).expanduser()
        if not file_and_sheet(str(path))[0].exists():
            raise InputError(f"The study needs {path}, which is missing. --data names its folder.")
        return str(path)

    def _made(self, value: str) -> str:
        """The folder of the step that {name} stands for, which runs first if it must."""
        match, steps = _PLACE.fullmatch(value), self._design.steps
        if not match or match[1] == "text":
            return value
        if (step := steps.get(match[1])) is None:
            raise unknown_name("step", match[1], steps)
        folder = self._out / "steps" / match[1]
        options = step.model_dump(include={"rows", "settings"})
        options["device"] = self._device
        if is_saved(folder):
            return str(folder)
        if step.pairs:
            generator.train(
                step.model, list(map(self._file, step.pairs)), out=folder, resume=True, **options
            )
        elif step.model and step.corpus:
            pretrain(
                step.model,
                self._file(step.corpus),
                out=folder,
                method=step.method,
                resume=True,
                **options,
            )
        elif step.model and step.data:
            self._fine_tune(step, step.data, folder)
        else:
            raise InputError(f"The step {match[1]} needs pairs, or a model with a corpus or data.")
        return str(folder)

    def _fine_tune(self, step: StepPart, data: str, folder: Path) -> None:
        if (part := self._design.data.get(data)) is None:
            raise unknown_name("data", data, self._design.data)
        whole = part.model_copy(update={"rows": step.rows, "max_characters": None})
        training, held = self._rows(whole)
        task = TaskChoice(held, part.label_map, None, None, self._device)
        method = MethodChoice(step.method or "plain")
        training_run = TrainingRun(step.model, None, method, training, task, None)
        training_run.set_up(step.settings, None, 0, None)
        with claim(folder, training_run.setup, resume=True):
            training_run.train_alone(folder)


def _columns(part: DataPart) -> Columns:
    return Columns(part.text, part.text_pair, part.label, response=part.response)


def _digest(file: str) -> str:
    if file.startswith("hub:"):
        return file
    if Path(file).is_dir():  # It holds mail.
        inner = sorted(path for path in Path(file).rglob("*") if path.is_file())
        return fingerprint([(str(path.relative_to(file)), _digest(str(path))) for path in inner])
    with Path(file).open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
