"""Scoring a labelled file as it stands, and noisy labels for a control."""

from collections import Counter
from dataclasses import replace
from typing import Any

from inure.attacks.scorer import Scorer
from inure.data.dataset import Dataset
from inure.data.labels import LabelMap, match_labels
from inure.errors import InputError
from inure.runtime.victim import Victim
from inure.seeds import rng_for


def scored(victim: Victim, data: Dataset, label_map: LabelMap | None) -> dict[str, Any]:
    """Beside X alone, the label not_X is any other class, as when an MNLI model answers RTE."""
    first, *others = sorted(data.labels, key=len)
    is_coarser = others == [f"not_{first}"] and len(victim.classes) > 2
    named = [row for row in data.rows if row.label == first] if is_coarser else data.rows
    class_of = match_labels(replace(data, rows=named), victim.classes, label_map).class_of

    def is_right(label: str, raised: Any) -> bool:
        return class_of[label] in raised if label in class_of else class_of[first] not in raised

    # One draw of a randomised model, as in service.
    scores = Scorer(victim).exact([row.texts for row in data.rows])
    right = [
        row.index
        for row, score in zip(data.rows, scores, strict=True)
        if not isinstance(score, str) and is_right(row.label, victim.decision.raised(score))
    ]
    majority = max(Counter(row.label for row in data.rows).values()) / len(data.rows)
    return {"rows": len(data.rows), "majority": majority, "right": right}


def with_label_noise(data: Dataset, share: float, seed: int) -> Dataset:
    """That share of the rows get another label, drawn at random."""
    if data.is_dialogue or data.label_columns or len(labels := data.labels) < 2:
        raise InputError(f"label_noise needs one of several labels a row, unlike {data.source}.")
    rng, rows = rng_for(seed, "label noise"), list(data.rows)
    for at in rng.sample(range(len(rows)), round(share * len(rows))):
        others = [label for label in labels if label != rows[at].label]
        rows[at] = replace(rows[at], label=rng.choice(others))
    return replace(data, rows=rows)
