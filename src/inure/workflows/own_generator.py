"""MulGAT's generator for a user who has none: it learns from an audit of their training rows."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from inure.attacks.scorer import Scorer
from inure.auditing.plan import AttackChoice
from inure.auditing.runner import Auditor
from inure.languages.known import languages_of
from inure.models.folder import is_saved
from inure.models.loading import as_victim
from inure.models.network import Network
from inure.progress import note
from inure.settings import configure
from inure.text.escaping import counted
from inure.training.methods.mulgat import GENERATOR
from inure.workflows import generator
from inure.workflows.task import TaskChoice

_ATTACKS = {"english": ("deepwordbug", "homoglyph", "pwws"), "chinese": ("graph", "argot")}
_MAX_QUERIES = 100
_PAIRS = "pairs"


def make_generator(
    model: Network, task: TaskChoice, settings: Mapping[str, Any], folder: Path, seed: int
) -> None:
    """`task` holds the training rows. Attacks and pairs come from nowhere else."""
    if not is_saved(folder / GENERATOR):
        _train(model, task, settings, folder, seed)
    shutil.rmtree(folder / _PAIRS, ignore_errors=True)  # They are training rows.


def _train(
    model: Network, task: TaskChoice, settings: Mapping[str, Any], folder: Path, seed: int
) -> None:
    chosen = settings["mulgat"]
    task = replace(task, data=task.data.spread(chosen.generator_rows))
    languages = sorted(languages_of(row.texts for row in task.data.rows))
    attacks = [name for language in languages for name in _ATTACKS[language]]
    note(
        f"No generator was named, so inure makes one: it attacks {model.name} on "
        f"{counted(len(task.data.rows), 'training row')} with {', '.join(attacks)}, and trains "
        f"{chosen.generator_start} on what works. Next time, --set generator={folder / GENERATOR} "
        "saves that."
    )
    choice, victim = AttackChoice(attacks, None, task.data), as_victim(model)
    defaults = configure(choice.settings_classes(), None)
    plan = choice.plan(defaults, victim, task.device, seed, _MAX_QUERIES)
    pairs = folder / _PAIRS
    Auditor(task.audit_task(Scorer(victim), plan, settings)).run(
        pairs, True, "Attacking (training rows)"
    )
    options: dict[str, Any] = {"seed": seed, "device": task.device, "resume": True}
    generator.train(chosen.generator_start, pairs, out=folder / GENERATOR, **options)
