"""What an audit's attacker wants: any wrong label, one label, or to slip past a filter."""

from dataclasses import dataclass
from typing import Any

from inure.data.labels import LabelMatch
from inure.errors import InputError, quoted


@dataclass(frozen=True)
class Aim:
    target: int | None = None
    evade: int | None = None

    @classmethod
    def of(cls, target: object, evade: object, labels: LabelMatch) -> "Aim":
        if target is not None and evade is not None:
            raise InputError("Give --target or --evade, not both.")
        aim = cls(class_for("--target", target, labels), class_for("--evade", evade, labels))
        if not any(map(aim.wants, labels.class_of.values())):
            option = f"--evade {evade}" if target is None else f"--target {target}"
            raise InputError(
                f"{option} leaves no row to attack, since the rows' labels are "
                f"{quoted(labels.class_of)}."
            )
        return aim

    def wants(self, true_class: int) -> bool:
        """Whether this attacker has a reason to touch a row of that class."""
        return true_class != self.target and self.evade in (None, true_class)

    def setup(self, labels: LabelMatch) -> dict[str, Any] | None:
        if self.evade is not None:
            return {"evade": [name for name, at in labels.class_of.items() if at == self.evade]}
        return None if self.target is None else {"target": labels.name_of(self.target)}


def class_for(option: str, label: object, labels: LabelMatch) -> int | None:
    if label is None:
        return None
    if (found := labels.find(label)) is None:
        known = dict.fromkeys([*labels.class_of, *labels.classes])
        raise InputError(f"{option} {label} is not a label. The labels are {quoted(known)}.")
    return found
