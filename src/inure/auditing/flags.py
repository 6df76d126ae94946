"""Doubts about a measurement. Each flag reads "name: what it means and what to do"."""

from collections.abc import Iterator, Sequence

import numpy as np

from inure.attacks.scorer import Score, Scorer
from inure.data.dataset import Dataset
from inure.data.labels import LabelMatch, label_map_options
from inure.numerics import greedy_matching
from inure.results.statistics import Change
from inure.results.summary import LabelSummary, Summary
from inure.runtime.scale import Scale
from inure.runtime.victim import Victim
from inure.text.escaping import counted

_FEW_ROWS = 50
_SATURATING_MARGIN = 17  # Past it, a probability in float32 is exactly 1.


def may_be_misordered(labels: LabelMatch, victim: Victim) -> bool:
    """A model whose own names match is right to be below chance, as on adversarial rows."""
    return not victim.decision.multi_label and not (labels.is_by_name and victim.has_own_names)


def label_order_doubt(
    data: Dataset, labels: LabelMatch, clean: Sequence[Score], victim: Victim
) -> str | None:
    """Whether another matching of labels to classes would be clearly more accurate."""
    if not may_be_misordered(labels, victim):
        return None
    predicted = {
        row: victim.decision.raised(score)[0]
        for row, score in zip(data.rows, clean, strict=True)
        if not isinstance(score, str)
    }
    names = data.labels
    confusion = np.zeros((len(names), len(labels.classes)))
    for row, index in predicted.items():
        confusion[names.index(row.label), index] += 1
    pairs = greedy_matching(confusion)
    best = {names[label]: int(index) for label, index in pairs}
    now, then = (
        {row.index for row, index in predicted.items() if class_of.get(row.label) == index}
        for class_of in (labels.class_of, best)
    )
    change = Change.between(now, then, len(data.rows))
    # A model that gives one answer gains from any matching that gives it the largest class.
    beats_majority = len(then) > confusion.sum(axis=1).max() or len(names) == 1
    if change.points < 15 or change.p_value > 0.05 or not beats_majority:
        return None
    classes = labels.classes if victim.has_own_names else range(len(labels.classes))
    options = label_map_options({label: str(classes[index]) for label, index in best.items()})
    return (
        f"Clean accuracy is {len(now) / change.rows:.0%}, and would be "
        f"{len(then) / change.rows:.0%} with the labels in another order. "
        f"If that order is the right one, add {options}"
    )


def flags_before_attack(
    data: Dataset, labels: LabelMatch, clean: Sequence[Score], scorer: Scorer
) -> Iterator[str]:
    victim = scorer.victim
    if doubt := label_order_doubt(data, labels, clean, victim):
        yield f"label_order: {doubt}"
    else:
        yield from victim.doubts()
    yield from _flags_on_scores(clean, scorer)
    yield from flags_on_rows(data, victim)


def flags_on_rows(data: Dataset, victim: Victim) -> Iterator[str]:
    if data.sampled_from:
        yield f"sampled: These are {len(data.rows)} rows drawn at random from {data.sampled_from}."
    turns = (turn for row in data.rows for turn in row.by_turn())
    if cut := len({t.index for t in turns if victim.visible(t.input) != tuple(map(len, t.texts))}):
        yield (
            f"truncated: The model reads only the start of {counted(cut, 'row')}. "
            "Attacks edit the part that it reads."
        )


def _flags_on_scores(clean: Sequence[Score], scorer: Scorer) -> Iterator[str]:
    victim = scorer.victim
    decision, scored = victim.decision, [score for score in clean if not isinstance(score, str)]
    leads = [abs(decision.evidence(one, int(decision.logits(one).argmax()))) for one in scored]
    blindly = (
        "so searches work blindly and robustness may be overstated. disguise, which every "
        "suite runs, needs no scores."
    )
    if victim.gives_labels_only:
        yield f"labels_only: The model gives no scores, {blindly} Return scores if you can."
    elif victim.has_flat_scores:
        yield f"saturated: Some probabilities are exactly 1, {blindly} Return logits if you can."
    elif np.median(leads) > _SATURATING_MARGIN:
        yield (
            "saturated: Most of the model's probabilities round to 1. This audit follows margins "
            "and is not misled, but a tool that reads probabilities will overstate robustness."
        )
    if decision.scale is Scale.PROBABILITY and not (decision.multi_label or decision.thresholds):
        yield (
            "highest_score: The scores lie between 0 and 1 and do not add up to 1, and the highest "
            "was taken as the answer. If each label has a threshold, give --threshold or --labels."
        )
    if scorer.is_randomised:
        yield (
            "randomised: The model scores one text in different ways. Each score here is a mean of "
            f"{scorer.draws[0]} draws, and an example counts if it wins most of {scorer.draws[1]} "
            "fresh ones. One draw is less accurate, and an attacker who retries does better."
        )


def flags_after_attack(summary: LabelSummary, first_error: str | None) -> Iterator[str]:
    rows, majority = summary.rows, summary.majority_accuracy
    right = round(summary.clean_accuracy * rows)
    if majority == 1:
        yield "one_class: Every row has the same label, so a constant answer would be perfect."
    elif summary.clean_interval[0] <= majority:
        yield (
            f"majority_line: Clean accuracy ({summary.clean_accuracy:.0%}) is not clearly above "
            f"always giving the commonest label ({majority:.0%}), which no attack can break."
        )
    yield from flags_on_attacks(summary, right, first_error)


def flags_on_attacks(summary: Summary, attacked: int, error: str | None) -> Iterator[str]:
    if (rows := summary.rows) < _FEW_ROWS:
        yield f"few_rows: With {counted(rows, 'row')} the intervals are wide."

    def tally(key: str, least: float) -> str:
        attacks = summary.attacks.items()
        counts = ((name, getattr(each, key)) for name, each in attacks)
        return ", ".join(f"{name} {count}" for name, count in counts if count > least)

    if errors := tally("errors", 0):
        yield f"errors: The model failed on rows that now count as lost ({errors}): {error}"
    if spent := tally("out_of_queries", 0):
        yield (
            f"out_of_queries: Some rows count as held because the budget ran out ({spent}). "
            "Raise --max-queries."
        )
    if untried := tally("no_candidates", 0 if summary.untried_rows else 0.1 * attacked):
        yield (
            f"no_candidates: Attacks had nothing to try on some rows ({untried}), which may be in "
            "another language than theirs. The rows that no attack tried "
            f"({summary.untried_rows or 0}) count as lost."
        )
