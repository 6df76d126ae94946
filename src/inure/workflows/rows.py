"""The rows that `harden`, `guard` and `study` learn from, and those that they report on."""

from dataclasses import replace

from inure.auditing.thresholds import ThresholdChoice
from inure.data.columns import Columns
from inure.data.dataset import Dataset, read_dataset
from inure.data.labels import LabelMap
from inure.data.rows import Row
from inure.data.sources import Data
from inure.data.split import split_for_training
from inure.settings import at_least_one
from inure.workflows.audit import MOST_SPARE_ROWS, audited_and_spare
from inure.workflows.options import FittingOptions


def read_rows(
    options: FittingOptions, columns: Columns, thresholds: ThresholdChoice
) -> tuple[Dataset, Dataset, list[Row]]:
    limits = options.rows, options.eval_rows
    sources = options.data, options.eval
    training, held, spare = read_for_training(
        *sources, columns, options.encoding, limits, options.label_map, options.seed, thresholds
    )
    return _with_benign_turns_apart(training, options), held, spare


def _with_benign_turns_apart(data: Dataset, options: FittingOptions) -> Dataset:
    """Every turn of a benign conversation is benign. Of any other, only the whole has a label."""
    whole = {row.index for row in data.with_label(options.evade, options.label_map)}
    if not whole or not any(row.turns for row in data.rows):
        return data
    rows = [own for row in data.rows for own in ([row] if row.index in whole else row.by_turn())]
    return replace(data, rows=[replace(row, index=at) for at, row in enumerate(rows)])


def read_for_training(
    data: Data,
    eval: Data | None,
    columns: Columns,
    encoding: str,
    limits: tuple[int | None, int | None],
    label_map: LabelMap | None,
    seed: int,
    thresholds: ThresholdChoice,
) -> tuple[Dataset, Dataset, list[Row]]:
    """The rows to train on, the rows to audit, and others of --eval for choosing a threshold."""
    rows, eval_rows = limits
    at_least_one(eval_rows=eval_rows)
    # Recorded attacks belong to the audited rows, so a training file need not have them.
    own_columns = columns if eval is None else replace(columns, adversarial=None)
    given = read_dataset(data, own_columns, encoding, rows, label_map)
    more = MOST_SPARE_ROWS * (thresholds.false_positive_rate is not None)
    limit = eval_rows and eval_rows + more
    held = None if eval is None else read_dataset(eval, columns, encoding, limit, label_map)
    training, held = split_for_training(given, held, eval_rows, seed)
    first = eval_rows if eval is not None else len(held.rows)
    return training, *audited_and_spare(held, first, bool(more), seed, "--eval-rows")
