"""Which attacks to run and how, settled before any long work."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from inure import defaults
from inure.attacks import ATTACKS
from inure.attacks.base import Attack, Search, Target
from inure.attacks.budget import Budget
from inure.attacks.disguising import DisguiseSettings
from inure.attacks.mail import content_of, letter_in
from inure.attacks.own import OwnAttack, attack_class
from inure.attacks.suites import REPLY_SUITES, SUITES, Suite, suite_named
from inure.data.dataset import Dataset
from inure.errors import InputError
from inure.languages.base import Language
from inure.languages.known import LANGUAGES, identify_all, language_of, languages_of
from inure.perturbations.validity import Validity
from inure.progress import note
from inure.registry import Component, code_of, name_of
from inure.runtime.victim import Victim
from inure.settings import Settings, at_least_one
from inure.text.spans import Texts

RULES = 2
"""The version of the rule of validity. Runs without one were counted under version 1."""
_NO_SUITE = Suite(0, ())
_STATED_BUDGET = DisguiseSettings.model_validate({})


class ValiditySettings(Settings):
    edit_payload: bool = False


class SuiteSettings(Settings):
    each_attack: bool = False
    shrink: int = Field(30, ge=0)


@dataclass(frozen=True)
class Plan:
    attacks: dict[str, Attack]
    after: dict[str, list[str]]
    """For each attack, those whose survivors it gets."""
    suite: str | None
    suite_rules: Suite
    seed: int
    max_queries: int
    own_max_queries: dict[str, int]
    named: Collection[str]
    validity: ValiditySettings | None
    """None for a model that writes text."""
    shrink: int | None
    """So many rows get small examples. None where no attack makes larger ones than it must."""

    def queries_for(self, name: str) -> int:
        return self.own_max_queries.get(name, self.max_queries)

    def search(self, name: str, target: Target) -> Search:
        attack = self.attacks[name]
        if self.validity and _rewords_english(attack) and target.language != LANGUAGES["english"]:
            return
        for _ in range(self.suite_rules.starts if attack.edits and not attack.is_exact else 1):
            yield from attack.search(target)

    def terms(self, name: str, texts: Texts) -> tuple[Budget, Language | None]:
        """What an attack may change of a row, and the row's language."""
        attack = self.attacks[name]
        budget, is_disguise = attack.budget(texts), attack.family == "disguise"
        if not self.validity and not attack.needs_validity:
            return budget, language_of(" ".join(texts))
        validity = Validity(texts, not (self.validity and self.validity.edit_payload))
        is_named = name in self.named
        if not (is_named and attack.keeps_own_rules):
            budget.put_under(validity, is_disguise)
        if is_disguise and budget.most_words == math.inf and (attack.edits_blindly or not is_named):
            budget.most_words = _STATED_BUDGET.most_words(budget.words)
        return budget, validity.language

    def setup(self) -> dict[str, Any]:
        own = [one for one in self.attacks.values() if isinstance(one, OwnAttack)]
        return {
            "suite": self.suite,
            "suite_version": self.suite_rules.version if self.suite else None,
            "rules": {"version": RULES, **self.validity.model_dump()} if self.validity else None,
            "attacks": {
                name: attack.settings.model_dump() for name, attack in self.attacks.items()
            },
            "own_code": {one.name: code_of(one.disguises) for one in own} or None,
            "after": {name: earlier for name, earlier in self.after.items() if earlier} or None,
            "shrink": self.shrink,
            "seed": self.seed,
            "max_queries": self.max_queries,
            "own_max_queries": self.own_max_queries or None,
        }


def _rewords_english(attack: Attack | type[Attack]) -> bool:
    return attack.language == "english" and attack.family == "rewording"


def _spares(earlier: Attack, later: Attack) -> bool:
    """Whether an example of the earlier attack lies within the later one's threat."""
    parts = ("disguise", "padding") if later.family == "mixture" else ()
    return earlier.family in (later.family, *parts) and not later.counts_tries


class AttackChoice:
    def __init__(
        self,
        attacks: Component | Sequence[Component] | None,
        suite: str | None,
        data: Dataset,
        evades: bool = False,
    ) -> None:
        """`evades` says that the model is a filter."""
        given = [attacks] if isinstance(attacks, str) or callable(attacks) else list(attacks or ())
        named = {name_of(one): attack_class(one) for one in given}
        if len(named) < len(set(given)):
            raise InputError("Two of the attacks have one name. Rename a function.")
        names = list(named)
        has_recorded = any(row.adversarial for row in data.rows)
        self._is_default, self._rows = not names and not suite, len(data.rows)
        if self._is_default:
            is_filter = evades and not data.is_dialogue
            suite = defaults.FILTER_SUITE if is_filter else defaults.SUITE
            names = ["replay"] * has_recorded
        suites = REPLY_SUITES if data.is_dialogue else SUITES
        self._suite = suite_named(suite, suites) if suite else _NO_SUITE
        self._suite_name = suite and suite.partition("@")[0]
        self._has_rules = not data.is_dialogue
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
        self._named = names
        self._max_queries = defaults.MAX_REPLY_QUERIES if data.is_dialogue else defaults.MAX_QUERIES
        listed = self._suite.attacks + self._suite.for_filters * evades
        if evades and any(map(letter_in, data.rows)):
            listed += self._suite.for_mail
            data = replace(data, rows=list(map(content_of, data.rows)))
        in_suite = self._in_languages_of(data, listed)
        self._classes = {
            name: named.get(name) or ATTACKS.load(name) for name in (*in_suite, *names)
        }

    def __len__(self) -> int:
        return len(self._classes)

    def settings_classes(self) -> dict[str, type[Settings]]:
        owners = {name: attack.settings_class for name, attack in self._classes.items()}
        own: dict[str, type[Settings]] = {"validity": ValiditySettings, "suite": SuiteSettings}
        return owners | (own if self._has_rules else {})

    def queries_for(self, is_remote: bool, max_queries: int | None) -> dict[str, int]:
        """The most queries that each attack may spend on a row."""
        at_least_one(max_queries=max_queries)
        usual = self._usual_queries(is_remote)
        return {
            name: max_queries or attack.own_max_queries or usual
            for name, attack in self._classes.items()
            if not (is_remote and attack.needs_gradients)
        }

    def _usual_queries(self, is_remote: bool) -> int:
        share = defaults.SERVICE_QUERIES // (self._rows * max(len(self), 1))
        paid = max(share, defaults.MIN_SERVICE_QUERIES)
        return min(self._max_queries, paid) if is_remote else self._max_queries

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
        suite = settings.get("suite")
        suite = suite if isinstance(suite, SuiteSettings) else SuiteSettings.model_validate({})
        is_paid = victim.is_remote and self._is_default and not max_queries
        cascades = (self._suite.cascades or is_paid) and not suite.each_attack
        jumps = self._has_rules and any(attack.jumps for attack in attacks.values())
        after = {
            name: [other for other in fitting[:at] if _spares(attacks[other], attacks[name])]
            if cascades and name not in self._named
            else []
            for at, name in enumerate(fitting)
        }
        own = {name: attack.own_max_queries for name, attack in attacks.items() if not max_queries}
        validity = settings.get("validity")
        return Plan(
            attacks,
            after,
            self._suite_name,
            self._suite,
            seed,
            max_queries or self._usual_queries(victim.is_remote),
            {name: most for name, most in own.items() if most},
            self._named,
            validity if isinstance(validity, ValiditySettings) else None,
            suite.shrink if jumps else None,
        )

    def _in_languages_of(self, data: Dataset, names: Sequence[str]) -> list[str]:
        scripts = {"any", *languages_of(row.texts for row in data.rows)}
        names = [name for name in names if ATTACKS.load(name).language in scripts]
        english = [name for name in names if _rewords_english(ATTACKS.load(name))]
        if self._has_rules and english:
            spoken = identify_all(row.texts for row in data.rows)
            return [name for name in names if name not in english or LANGUAGES["english"] in spoken]
        return names

    def _fits(self, name: str, victim: Victim) -> bool:
        if self._classes[name].needs_gradients and not victim.has_gradients:
            cause = f"{name} needs the gradients of a transformers model"
            if name in self._named:
                raise InputError(f"{cause}, which {victim.name} is not. textfooler needs none.")
            note(f"{cause}, so it is left out.")
            return False
        return True
