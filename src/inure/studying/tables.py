"""From finished cells to a line for each method: means over seeds, and tests against plain."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from statistics import fmean, stdev
from typing import Any

from inure.models.replies.scores import words_of
from inure.results.filters import filter_rows
from inure.results.lines import ReplyLine, lost_replies, right_rows, standing_rows
from inure.results.run import AnyRun, LabelRun, ReplyRun
from inure.results.statistics import Change, holm, mean_interval, wilson_interval
from inure.results.summary import ReplySummary
from inure.studying.file import Cell

CLEAN, ROBUST, SECONDS = "clean", "all attacks", "training seconds"
BASELINE = "plain"


@dataclass(frozen=True)
class Measure:
    """A share of rows, with the rows that count; or a plain number."""

    value: float
    rows: int | None = None
    hits: frozenset[int] = frozenset()
    majority: float | None = None
    by_row: Sequence[float] = ()
    """The numbers of which it is the mean."""

    @classmethod
    def mean(cls, by_row: Sequence[float]) -> "Measure":
        return cls(fmean(by_row), by_row=by_row)

    @classmethod
    def share(cls, hits: Any, rows: int, majority: float | None = None) -> "Measure":
        return cls(len(hits) / rows, rows, frozenset(hits), majority)


@dataclass
class Entry:
    """One measure over the seeds."""

    mean: float
    spread: float | None
    rows: int | None
    interval: list[float] | None
    majority: float | None
    p_value: float | None = None


@dataclass
class Line:
    method: str
    seeds: int
    entries: dict[str, Entry]
    cost: float | None = None
    errors: list[str] = field(default_factory=list)


@dataclass
class Table:
    data: str
    model: str
    lines: list[Line]

    @property
    def columns(self) -> list[str]:
        names = (name for line in self.lines for name in line.entries if name != SECONDS)
        return list(dict.fromkeys(names))

    def facts(self, column: str) -> Entry:
        return next(line.entries[column] for line in self.lines if column in line.entries)


def measures_of(run: AnyRun | None, record: Mapping[str, Any]) -> dict[str, Measure]:
    """`record` is the cell's cell.json."""
    measures: dict[str, Measure] = {}
    if run is not None:
        is_of_replies = isinstance(run.summary, ReplySummary)
        measures.update(_of_replies(run) if is_of_replies else _of_labels(run))
    for name, scored in record["scores"].items():
        measures[name] = Measure.share(scored["right"], scored["rows"], scored["majority"])
    if record["seconds"] is not None:
        measures[SECONDS] = Measure(record["seconds"])
    return measures


def _of_labels(run: LabelRun) -> Iterator[tuple[str, Measure]]:
    rows, attacks = run.summary.rows, run.summary.attacks
    groups = {ROBUST: list(attacks)}
    if len(families := run.summary.families) > 1:
        groups |= {f"{f}s": [a for a in attacks if attacks[a].family == f] for f in families}
    if len(attacks) > 1:
        groups["unseen attacks"] = [name for name in attacks if not attacks[name].trained_on]
        groups |= {name: [name] for name in attacks}
    majority: float | None = run.summary.majority_accuracy
    yield CLEAN, Measure.share(right_rows(run.results), rows, majority)
    attacked = {line.row for line in run.results}
    if caught := run.summary.goal.get("evade"):
        # The other rows are not attacked, and would pass for robust.
        attacked, others, _, _, false_positives = filter_rows(run.results, attacks, caught)
        majority = None
        yield "recall", Measure.share(right_rows(run.results) & attacked, len(attacked))
        if others:
            yield "false positives", Measure.share(false_positives, len(others))
    for title, names in groups.items():
        if names:
            standing = standing_rows(run.results, names) & attacked
            yield title, Measure.share(standing, len(attacked), majority)


def _of_replies(run: ReplyRun) -> Iterator[tuple[str, Measure]]:
    summary, rows = run.summary, run.summary.rows
    yield "clean METEOR", Measure(100 * summary.clean.meteor)
    yield "clean length", Measure(summary.clean.length)
    control = {line.row: line for line in run.results if line.attack == "random"}
    replies = {line.row: line.reply for line in run.results}
    yield "clean distinct-2", Measure(100 * distinct_share(replies.values(), 2))
    yield ROBUST, Measure.share(replies.keys() - lost_replies(run.results, summary.attacks), rows)
    for name, entry in summary.attacks.items():
        own = [line for line in run.results if line.attack == name]
        broken = {line.row for line in own if line.outcome == "broken"}
        yield f"{name} success", Measure.share(broken, rows)
        yield f"{name} real drop", Measure.share({x.row for x in own if x.real_drop}, rows)
        yield f"{name} length", Measure(entry.length)
        yield f"{name} cosine", Measure(100 * entry.cosine)
        yield f"{name} METEOR", Measure(100 * entry.meteor)
        if name != "random" and control:
            pairs = [(line, control[line.row]) for line in sorted(own, key=attrgetter("row"))]
            drops = [100 * (_drop(line) - _drop(other)) for line, other in pairs]
            lengths = [[line.adversarial_scores["length"] for line in pair] for pair in pairs]
            yield f"{name} excess drop", Measure.mean(drops)
            yield f"{name} excess length", Measure.mean([ours - other for ours, other in lengths])


def _drop(line: ReplyLine) -> float:
    """The largest fall of BLEU, ROUGE-L or METEOR, or 0."""
    falls = (line.scores[key] - line.adversarial_scores[key] for key in ("bleu", "rouge", "meteor"))
    return max(0, *falls)


def distinct_share(texts: Iterable[str], size: int) -> float:
    """Distinct-n (Li et al. 2016): the share of all runs of so many words that differ."""
    split = map(words_of, texts)
    runs = [tuple(own[at : at + size]) for own in split for at in range(len(own) - size + 1)]
    return len(set(runs)) / max(len(runs), 1)


def tables_of(outcomes: Sequence[tuple[Cell, dict[str, Measure] | str]]) -> list[Table]:
    """A cell's outcome is its measures, or why it failed."""
    grouped: dict[tuple[str, str], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for cell, outcome in outcomes:
        grouped[cell.data_name, cell.model_name][cell.method_name].append(outcome)
    return [_table(*key, by_method) for key, by_method in grouped.items()]


def _table(data: str, model: str, by_method: Mapping[str, list[Any]]) -> Table:
    done = {name: [o for o in own if not isinstance(o, str)] for name, own in by_method.items()}
    table = Table(data, model, [])
    for name, seeds in done.items():
        entries = {
            key: _entry([seed[key] for seed in seeds]) for key in (seeds[0] if seeds else ())
        }
        errors = [outcome for outcome in by_method[name] if isinstance(outcome, str)]
        table.lines.append(Line(name, len(seeds), entries, errors=errors))
    if not (baseline := done.get(BASELINE)):
        return table
    for line in table.lines:
        if SECONDS in line.entries and (plain := fmean(s[SECONDS].value for s in baseline)):
            line.cost = line.entries[SECONDS].mean / plain
    for column, measure in baseline[0].items():
        compared = [one for one in table.lines if one.method != BASELINE and column in one.entries]
        if measure.rows and column != "unseen attacks":  # Those differ from method to method.
            found = [_paired(done[one.method], baseline, column).p_value for one in compared]
            for line, p_value in zip(compared, holm(found), strict=True):
                line.entries[column].p_value = p_value
    return table


def _entry(seeds: Sequence[Measure]) -> Entry:
    values, rows = [seed.value for seed in seeds], seeds[0].rows
    interval = wilson_interval(round(fmean(values) * rows), rows) if rows else None
    if seeds[0].by_row:
        interval = mean_interval(list(map(fmean, zip(*(s.by_row for s in seeds), strict=True))))
    spread = stdev(values) if len(values) > 1 else None
    return Entry(fmean(values), spread, rows, interval, seeds[0].majority)


def _paired(own: Sequence[Any], baseline: Sequence[Any], column: str) -> Change:
    """A row is won if it counts in a larger share of the seeds. With one seed, this is McNemar."""
    ours, theirs = (Counter(r for s in seeds for r in s[column].hits) for seeds in (own, baseline))
    gaps = [ours[row] * len(baseline) - theirs[row] * len(own) for row in ours | theirs]
    return Change(own[0][column].rows, sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps))
