"""Closer looks at the result lines: by edit budget, class, word and row."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Set
from typing import NamedTuple

from inure.reporting.comparison import Comparison
from inure.results.lines import (
    NOT_ATTACKED,
    LabelLine,
    own_examples,
    right_rows,
    standing_rows,
    undecided_rows,
)
from inure.results.run import LabelRun
from inure.text.spans import words_changed

LARGEST_BUDGET = 8
_LOSSES = ("broken", "error", "rejected", "untried")
"""The worst first."""


class ClassResult(NamedTuple):
    label: str
    rows: int
    clean_and_robust: list[tuple[float, float]]


class Example(NamedTuple):
    featured: LabelLine
    results: dict[str, LabelLine]
    """Each run's result for the same row and attack."""


def share_by_budget(run: LabelRun, attacks: Collection[str], rows: Set[int]) -> list[float]:
    """The share of `rows` that stands if only the examples with at most 0, 1, 2... edits count.

    Where only a sample's examples were shrunk, it speaks for all the attacked rows.
    """
    fewest = dict.fromkeys(undecided_rows(run.results, attacks), 1)
    for result in run.results:
        if result.attack in attacks and result.outcome in ("broken", "error"):
            edits = max(_words_changed(result), 1)
            fewest[result.row] = min(edits, fewest.get(result.row, edits))
    right = right_rows(run.results) & rows
    attacked = {line.row for line in run.results if line.was_attacked} & rows
    sample = attacked.intersection(run.summary.shrunk_rows or attacked)
    budgets = range(LARGEST_BUDGET + 1)
    lost = (sum(fewest.get(row, most + 1) <= most for row in sample) for most in budgets)
    weight = len(attacked) / max(len(sample), 1)
    return [(len(right) - weight * count) / len(rows) for count in lost]


def by_class(comparison: Comparison) -> Iterator[ClassResult]:
    runs = list(comparison.runs.values())
    members = defaultdict(set)
    for result in runs[0].results:
        members[result.label].add(result.row)
    sets = [
        (right_rows(r.results), standing_rows(r.results, comparison.shared_attacks)) for r in runs
    ]
    for label, rows in sorted(members.items()):
        shares = [(len(rows & a) / len(rows), len(rows & b) / len(rows)) for a, b in sets]
        yield ClassResult(label, len(rows), shares)


def fragile_words(run: LabelRun, count: int = 15) -> list[tuple[str, int]]:
    """The words edited in the most rows that broke with one or two edits."""
    in_rows = {
        (edit.original.lower(), result.row)
        for result in own_examples(run.results)
        if len(result.edits) <= 2 and result.text
        for edit in result.edits
        if edit.original.strip()
    }
    return Counter(word for word, _ in sorted(in_rows)).most_common(count)


def examples(comparison: Comparison, name: str, count: int) -> list[Example]:
    """Rows that broke run `name`, fewest edits first, with the attacks taking turns."""
    by_attack = defaultdict(list)
    for result in own_examples(comparison.runs[name].results):
        if result.text:
            by_attack[result.attack].append(result)
    queues = deque(
        iter(sorted(found, key=lambda result: (_words_changed(result), result.row)))
        for _, found in sorted(by_attack.items())
    )
    chosen: dict[int, LabelLine] = {}
    while queues and len(chosen) < count:
        queue = queues.popleft()
        if fresh := next((result for result in queue if result.row not in chosen), None):
            chosen[fresh.row] = fresh
            queues.append(queue)
    indexed = {
        run_name: {(result.row, result.attack): result for result in run.results}
        for run_name, run in comparison.runs.items()
    }
    return [
        Example(result, {run: found[key] for run, found in indexed.items() if key in found})
        for result in chosen.values()
        for key in [(result.row, result.attack)]
    ]


def distinct_examples(run: LabelRun) -> list[LabelLine]:
    """By row, since a row is in doubt only once all of its examples are rejected."""
    return list({result.id: result for result in own_examples(run.results) if result.text}.values())


def row_by_row(comparison: Comparison) -> Iterator[tuple[LabelLine, list[tuple[str, list[str]]]]]:
    """Each row with, for each run, its worst outcome and the attacks that caused it."""
    grouped: dict[int, dict[str, list[LabelLine]]] = defaultdict(lambda: defaultdict(list))
    for name, run in comparison.runs.items():
        for result in run.results:
            if result.attack in comparison.shared_attacks:
                grouped[result.row][name].append(result)
    for _, per_run in sorted(grouped.items()):
        yield next(iter(per_run.values()))[0], [_worst(results) for results in per_run.values()]


def _words_changed(result: LabelLine) -> int:
    return sum(words_changed(edit.original, edit.replacement) for edit in result.edits)


def _worst(results: list[LabelLine]) -> tuple[str, list[str]]:
    for outcome in _LOSSES:
        if own := [result for result in results if result.outcome == outcome]:
            return outcome, sorted({one.broken_by or one.attack for one in own})
    return NOT_ATTACKED if results[0].detail == NOT_ATTACKED else results[0].outcome, []
