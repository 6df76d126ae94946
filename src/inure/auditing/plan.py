"""Which attacks to run and how, settled before any long work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inure import defaults
from inure.attacks import ATTACKS
from inure.attacks.base import Attack
from inure.attacks.suites import SUITES
from inure.chinese.script import languages_of
from inure.data.rows import Dataset
from inure.errors import InputError, unknown_name
from inure.models.hub import pick_device
from inure.settings import Settings, at_least_one


@dataclass(frozen=True)
class Plan:
    attacks: dict[str, Attack]
    suite: str | None
    seed: int
    max_queries: int

    def setup(self) -> dict[str, Any]:
        return {
            "suite": self.suite,
            "suite_version": SUITES[self.suite].version if self.suite else None,
            "attacks": {
                name: attack.settings.model_dump() for name, attack in self.attacks.items()
            },
            "seed": self.seed,
            "max_queries": self.max_queries,
        }


class AttackChoice:
    def __init__(
        self, attacks: str | Sequence[str] | None, suite: str | None, data: Dataset
    ) -> None:
        names = [attacks] if isinstance(attacks, str) else list(attacks or ())
        has_recorded = any(row.adversarial for row in data.rows)
        if not names and not suite:
            suite, names = defaults.SUITE, ["replay"] * has_recorded
        if suite and suite not in SUITES:
            raise unknown_name("suite", suite, SUITES)
        if "replay" in names and not has_recorded:
            raise InputError(
                f"replay needs recorded attacks, and {data.source} has none in a column named "
                "'adversarial'. Name their column with --adversarial."
            )
        self._suite = suite
        languages = languages_of(row.texts for row in data.rows)
        in_suite = [
            name
            for name in (SUITES[suite].attacks if suite else ())
            if ATTACKS.load(name).language in languages
        ]
        self._classes = {name: ATTACKS.load(name) for name in (*in_suite, *names)}

    def settings_classes(self) -> dict[str, type[Settings]]:
        return {name: attack.settings_class for name, attack in self._classes.items()}

    def plan(
        self, settings: Mapping[str, Settings], device: str | None, seed: int, max_queries: int
    ) -> Plan:
        at_least_one(max_queries=max_queries)
        target = pick_device(device)
        attacks = {name: attack(settings[name], target) for name, attack in self._classes.items()}
        return Plan(attacks, self._suite, seed, max_queries)
