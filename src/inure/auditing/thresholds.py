"""The decision that an audit judges: the model's own, or one with thresholds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real

from inure.attacks.conversations import scorer_for
from inure.attacks.scorer import Scorer
from inure.auditing.aim import class_for
from inure.data.labels import LabelMatch
from inure.data.rows import Row
from inure.errors import InputError
from inure.runtime.decision import bar_for, check_rate, rows_needed
from inure.runtime.scale import Scale
from inure.runtime.victim import Victim
from inure.text.escaping import counted

Threshold = float | Mapping[str, float] | None
"""One number, or one for each of some labels."""
OTHER_LABELS = "*"


@dataclass(frozen=True)
class ThresholdChoice:
    threshold: Threshold = None
    false_positive_rate: float | None = None

    def __post_init__(self) -> None:
        check_rate(self.false_positive_rate)
        if self.threshold is not None and self.false_positive_rate is not None:
            raise InputError("Give --threshold or --false-positive-rate, not both.")

    def __bool__(self) -> bool:
        return self.threshold is not None or self.false_positive_rate is not None

    def given(self, victim: Victim, labels: LabelMatch, evade: int | None) -> dict[int, float]:
        """Also raises `InputError` where no threshold could be chosen later."""
        if self and victim.gives_labels_only:
            raise InputError(f"{victim.name} gives labels and no scores, so it takes no threshold.")
        if self.false_positive_rate is not None:
            self.watched(victim, labels, evade)
        if self.threshold is None:
            return {}
        named = self.threshold
        values = dict(named) if isinstance(named, Mapping) else {OTHER_LABELS: named}
        thresholds = {}
        if OTHER_LABELS in values:
            thresholds = dict.fromkeys(
                self.watched(victim, labels, evade), values.pop(OTHER_LABELS)
            )
        for label, value in values.items():
            at = class_for("--threshold", label, labels)
            thresholds |= {} if at is None else {at: value}
        if len(thresholds) > 1 and not victim.decision.multi_label:
            raise InputError(f"{victim.name} gives one label a text, so it takes one --threshold.")
        for value in thresholds.values():
            _check(value, victim)
        return {at: float(value) for at, value in thresholds.items()}

    def watched(self, victim: Victim, labels: LabelMatch, evade: int | None) -> list[int]:
        if evade is None and not victim.decision.multi_label:
            option = "--false-positive-rate" if self.threshold is None else "--threshold"
            raise InputError(f"{option} is for one label's score. Name that label with --evade.")
        return list(labels.class_of.values()) if evade is None else [evade]


def is_benign(row: Row, labels: LabelMatch, at: int) -> bool:
    """Whether the row is known to lack that class."""
    if row.marks:
        return dict(zip(labels.class_of.values(), row.marks, strict=True)).get(at) is False
    return labels.class_of.get(row.label) != at


def check_enough(count: int, rate: float, label: str) -> None:
    if count < rows_needed(rate):
        raise InputError(
            f"A false-positive rate of {rate:g} needs at least {rows_needed(rate):,} benign rows "
            f"to choose the threshold on, besides those reported on, and {label} has "
            f"{counted(count, 'such row')}. Add benign rows, or ask for a higher rate."
        )


def thresholds_for_rate(
    victim: Victim, rows: Sequence[Row], labels: LabelMatch, watched: Sequence[int], rate: float
) -> dict[int, float]:
    rows = [row for row in rows if any(is_benign(row, labels, at) for at in watched)]
    scorer = scorer_for(rows, Scorer(victim), watched[0])
    scores, decision = scorer.exact([row.texts for row in rows]), victim.decision
    thresholds = {}
    for at in watched:
        evidence = [
            decision.evidence(score, at)
            for row, score in zip(rows, scores, strict=True)
            if is_benign(row, labels, at) and not isinstance(score, str)
        ]
        check_enough(len(evidence), rate, labels.name_of(at))
        thresholds[at] = decision.scale.score_of(bar_for(evidence, rate))
    return thresholds


def _check(threshold: object, victim: Victim) -> None:
    if not isinstance(threshold, Real) or not math.isfinite(threshold):
        raise InputError(f"--threshold takes a number, not {threshold!r}.")
    if victim.decision.scale is not Scale.RAW and not 0 <= float(threshold) <= 1:
        raise InputError(
            f"{victim.name} gives probabilities, so --threshold lies between 0 and 1, not at "
            f"{threshold}."
        )
