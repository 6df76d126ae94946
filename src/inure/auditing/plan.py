"""Which attacks to run and how, settled before any long work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inure import defaults
from inure.attacks import ATTACKS
from inure.attacks.base import Attack, Search, Target
from inure.attacks.own import attack_class
from inure.attacks.suites import REPLY_SUITES, SUITES, Suite
from inure.data.dataset import Dataset
from inure.errors import InputError, unknown_name
from inure.languages.known import languages_of
from inure.progress import note
from inure.registry import Component, name_of
from inure.runtime.victim import Victim
from inure.settings import Settings, at_least_one

_NO_SUITE = Suite(0, ())


@dataclass(frozen=True)
class Plan:
    attacks: dict[str, Attack]
    after: dict[str, list[str]]
    """For each attack, those whose survivors it gets."""
    suite: str | None
    suite_rules: Suite
    seed: int
    max_queries: int

    def search(self, name: str, target: Target) -> Search:
        attack = self.attacks[name]
        for _ in range(self.suite_rules.starts if attack.edits else 1):
            yield from attack.search(target)

    def setup(self) -> dict[str, Any]:
        return {
            "suite": self.suite,
            "suite_version": self.suite_rules.version if self.suite else None,
            "attacks": {
                name: attack.settings.model_dump() for name, attack in self.attacks.items()
            },
            "after": {name: earlier for name, earlier in self.after.items() if earlier} or None,
            "seed": self.seed,
            "max_queries": self.max_queries,
        }


class AttackChoice:
    def __init__(
        self, attacks: Component | Sequence[Component] | None, suite: str | None, data: Dataset
    ) -> None:
        given = [attacks] if isinstance(attacks, str) or callable(attacks) else list(attacks or ())
        named = {name_of(one): attack_class(one) for one in given}
        if len(named) < len(set(given)):
            raise InputError("Two of the attacks have one name. Rename a function.")
        names = list(named)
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
        task = "replies" if data.is_dialogue else "labels"
        for name, attack in named.items():
            if attack.task not in ("any", task):
                kinds = ["classifiers", "models that write text"]
                raise InputError(
                    f"{name} attacks {kinds[not data.is_dialogue]}, and {data.source} is for "
                    f"{kinds[data.is_dialogue]}. `inure list` names the other attacks."
                )
        # Almost any change of a reply lowers some score, so a rate means little without it.
        names += ["random"] * data.is_dialogue
        self._named, self._suite_name = names, suite
        self._suite = (REPLY_SUITES if data.is_dialogue else SUITES)[suite] if suite else _NO_SUITE
        self._max_queries = defaults.MAX_REPLY_QUERIES if data.is_dialogue else defaults.MAX_QUERIES
        languages = {"any", *languages_of(row.texts for row in data.rows)}
        in_suite = [
            name
            for name in self._suite.attacks + self._suite.for_flat_scores
            if ATTACKS.load(name).language in languages
        ]
        self._classes = {
            name: named.get(name) or ATTACKS.load(name) for name in (*in_suite, *names)
        }

    def settings_classes(self) -> dict[str, type[Settings]]:
        return {name: attack.settings_class for name, attack in self._classes.items()}

    def plan(
        self,
        settings: Mapping[str, Settings],
        victim: Victim,
        device: str | None,
        seed: int,
        max_queries: int | None,
    ) -> Plan:
        at_least_one(max_queries=max_queries)
        fitting = [name for name in self._classes if self._fits(name, victim)]
        attacks = {name: self._classes[name](settings[name], device) for name in fitting}
        after = {
            name: [other for other in fitting[:at] if attacks[other].family == attacks[name].family]
            if self._suite.cascades and name not in self._named
            else []
            for at, name in enumerate(fitting)
        }
        budget = max_queries or self._max_queries
        return Plan(attacks, after, self._suite_name, self._suite, seed, budget)

    def _fits(self, name: str, victim: Victim) -> bool:
        if self._classes[name].needs_gradients and not victim.has_gradients:
            cause = f"{name} needs the gradients of a transformers model"
            if name in self._named:
                raise InputError(f"{cause}, which {victim.name} is not. textfooler needs none.")
            note(f"{cause}, so it is left out.")
            return False
        return (
            name in self._named or name not in self._suite.for_flat_scores or victim.has_flat_scores
        )
