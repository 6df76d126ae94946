"""Choosing the rows that a model is judged on, and keeping them out of its training."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from inure.data.dataset import Dataset
from inure.data.dialogues import Exchange
from inure.data.rows import Row
from inure.errors import InputError
from inure.progress import note
from inure.seeds import rng_for
from inure.text.escaping import counted
from inure.text.spans import Texts

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 500
_ROWS_FOR_A_FAIR_THRESHOLD = 2
"""As a multiple of the fewest that allow one false positive."""
_MOST_ROWS_UNASKED, _SAMPLE = 2000, 500


def sampled_if_large(data: Dataset, seed: int, option: str) -> Dataset:
    """For a user who has not said how many rows to audit."""
    total = len(data.rows)
    if total <= _MOST_ROWS_UNASKED:
        return data
    note(
        f"{data.source} has {counted(total, 'row')}, which could take hours, so {_SAMPLE} drawn "
        f"at random are audited. {option} {total} audits all."
    )
    drawn = rng_for(seed, "sample").sample(data.rows, _SAMPLE)
    return replace(data, rows=sorted(drawn, key=lambda row: row.index), sampled_from=total)


def split_for_training(
    data: Dataset, held: Dataset | None, held_rows: int | None, seed: int
) -> tuple[Dataset, Dataset]:
    """The rows to train on and the rows to audit, with no text in both."""
    if len(data.labels) < 2 and not data.is_dialogue:
        raise InputError(
            f"Every row read from {data.source} has the label {data.labels[0]!r}, and training "
            "needs two or more. If the file is sorted by label, shuffle it or leave out --rows."
        )
    counts = Counter(row.label for row in data.rows)
    for row in islice(
        (row for row in data.rows if row.label and counts[row.label] == 1),
        5 * (not data.label_columns),
    ):
        note(f"Warning: {data.source}, {row.place}: no other row has the label {row.label!r}.")
    if held is None:
        held = _hold_out(data, held_rows, seed)
        note(f"Holding out {counted(len(held.rows), 'row')} for the audits; --eval names a file.")
        expected = len(data.rows) - len(held.rows)
    elif held.is_dialogue != data.is_dialogue:
        raise InputError(f"Only one of {data.source} and {held.source} holds labels.")
    elif len(held.rows[0].texts) != len(data.rows[0].texts):
        raise InputError(f"Only one of {data.source} and {held.source} holds pairs of texts.")
    else:
        expected = len(data.rows)
    taken = set(map(_identity, held.rows))
    training = replace(data, rows=[row for row in data.rows if _identity(row) not in taken])
    if training.labels != data.labels and not (data.label_columns and training.rows):
        raise InputError(
            f"{held.source} repeats the rows of {data.source}, so too few are left to train on. "
            "Give --eval other rows, or leave it out to have rows held out."
        )
    if repeats := expected - len(training.rows):
        note(f"Not training on {counted(repeats, 'row')} that the audited rows give away.")
    return training, held


def split_for_threshold(
    reported: Dataset,
    others: Sequence[Row],
    is_benign: Callable[[Row], bool],
    least: int,
    seed: int,
) -> tuple[Dataset, list[Row]]:
    """The rows to report on, and rows to choose a threshold on, with no text in both.

    Those come from `others` if it has enough benign ones, and else are half of the benign rows.
    """
    taken = set(map(_identity, reported.rows))
    spare = list({key: row for row in others if (key := _identity(row)) not in taken}.values())
    if sum(map(is_benign, spare)) >= _ROWS_FOR_A_FAIR_THRESHOLD * least:
        return reported, spare
    benign = sorted({_identity(row) for row in reported.rows if is_benign(row)})
    half = set(rng_for(seed, "threshold").sample(benign, len(benign) // 2))
    moved = {_identity(row): row for row in reported.rows if _identity(row) in half}
    note(f"{counted(len(half), 'benign row')} of {reported.source} go to choosing the threshold.")
    rest = [row for row in reported.rows if _identity(row) not in half]
    return replace(reported, rows=rest), [*spare, *moved.values()]


def _hold_out(data: Dataset, count: int | None, seed: int) -> Dataset:
    """Distinct texts, drawn from each class in proportion. No class gives up its last one."""
    distinct = {_identity(row): row for row in data.rows}.values()
    wanted = count or min(_HELD_OUT_SHARE * len(distinct), _MOST_HELD_OUT)
    if wanted > len(distinct) / 2:
        raise InputError(
            f"--eval-rows {count} is more than half of the {len(distinct)} distinct texts in "
            f"{data.source}. Ask for fewer, or name a file with --eval."
        )
    held = []
    for label in data.labels:
        rows = [row for row in distinct if row.label == label]
        share = min(max(1, round(wanted * len(rows) / len(distinct))), len(rows) - 1)
        held += rng_for(seed, "hold out").sample(rows, max(share, 0))
    if not held:
        raise InputError(
            f"No label in {data.source} has two different texts, so none can be held out. "
            "Check the --label column, or name a file with --eval. If that column holds texts to "
            "write, name it with --response."
        )
    return replace(data, rows=sorted(held, key=lambda row: row.index))


def _identity(row: Row) -> Texts:
    texts = row.texts
    if row.context:  # A later row's history gives an earlier one's response away.
        turn, response, persona, earlier = Exchange.of(row.input)
        texts = (persona, *earlier, turn, response)[:3]
    return tuple(" ".join(text.casefold().split()) for text in texts)
