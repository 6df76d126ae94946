"""What to do next: mend the measurement, then the model, and ship only what has held."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from inure.reporting.commands import ATTACK_OPTIONS, Commands, shell_line
from inure.reporting.comparison import Comparison
from inure.reporting.families import FAMILY_TITLES
from inure.reporting.filters import FilterComparison
from inure.results.lines import own_examples
from inure.text.escaping import counted

_MOST_STEPS = 3
_ENOUGH_ATTACKED_ROWS, _WANTED_ROWS = 50, 200
_MORE_QUERIES = 5
_TOLERABLE_SHARE = 0.1
"""Of the attacked rows, those that may run out of queries without a call for more."""


class Step(NamedTuple):
    reason: str
    command: str


def next_steps(comparison: Comparison) -> list[Step]:
    """For the run that the verdict is about: the only one, or the second."""
    return _Adviser(comparison, min(len(comparison.runs) - 1, 1)).steps()


class _Adviser:
    def __init__(self, comparison: Comparison, at: int) -> None:
        self._run = list(comparison.runs.values())[at]
        self._summary, self._commands = self._run.summary, Commands(self._run)
        self._robust = comparison.robust.measured[at]
        self._families = {family: found[at] for family, found in comparison.survivals.items()}
        self._is_filter = isinstance(comparison, FilterComparison)
        rates = comparison.false_positives if isinstance(comparison, FilterComparison) else []
        self._false_positives = rates[at] if rates else None
        self._flags = {flag.partition(":")[0] for flag in self._summary.flags}
        self._attacked = max(found.rows for found in self._families.values())

    def steps(self) -> list[Step]:
        if blocker := self._blocker():
            return [blocker]
        steps = [*self._unfinished(), *self._defences(), *self._weak_evidence()]
        tested = [found for found in self._families.values() if found.is_measured]
        has_held = not steps and all(found.verdict == "holds" for found in tested)
        steps += islice(self._wider(), 1)
        if has_held or not steps:
            steps += self._shipping(has_held)
        return steps[:_MOST_STEPS]

    def _blocker(self) -> Step | None:
        """What makes every figure meaningless."""
        if "label_order" in self._flags:
            return Step(
                "The labels may be matched to the wrong classes. Audit again with the --label-map "
                "that the warning gives.",
                self._commands.audit("run", {"--label-map": ["DATA=MODEL"]}),
            )
        if self._robust.is_untried:
            return Step("No attack tried anything. Find one for these rows.", shell_line("list"))
        if not self._attacked:
            return Step(
                "No row to attack was right even when clean. Check what the model answers.",
                self._commands.of_product("predict", self._commands.call.data or "DATA"),
            )
        return None

    def _unfinished(self) -> Iterator[Step]:
        outcomes = {line.outcome for line in self._run.results}
        resume = self._commands.resume()
        if "rejected" in outcomes and resume:
            yield Step("Attack the rows of the rejected examples again, without those.", resume)
        elif "error" in outcomes:
            reason = "The model failed on some rows, which count as lost. Try again once it works."
            yield Step(reason, resume or self._commands.audit("run"))

    def _defences(self) -> Iterator[Step]:
        leaking = [family for family, found in self._families.items() if found.leaks]
        tricks = [family for family in leaking if family != "rewording"]
        commands, is_guarded = self._commands, self._summary.guard
        can_train = commands.call.trainable and not (
            is_guarded and commands.call.command == "audit"
        )
        is_hardened = commands.call.command == "harden" or self._summary.restorer
        should_train = can_train and (is_guarded or not is_hardened)
        if tricks and not is_guarded and (self._is_filter or not should_train):
            label = self._most_broken_label()
            aim = "the filter" if self._is_filter else f"“{label}”, which is lost most often,"
            yield Step(f"{_through(tricks)} Guard {aim} without training.", commands.guard(label))
            leaking = [family for family in leaking if family not in tricks]
        if is_guarded and "padding" in tricks and commands.call.command == "guard":
            yield self._against_padding()
        leaking = [family for family in leaking if not (is_guarded and family == "padding")]
        if leaking and should_train:
            command = commands.harden("ungat" if leaking == ["rewording"] else None)
            yield Step(f"{_through(leaking)} Train the model against that.", command)
        elif tricks and is_guarded:
            yield Step(
                f"{_through(tricks)} See what people really send, in a log of yours.",
                commands.of_product("scan", "LOG"),
            )
        elif leaking == ["rewording"]:
            yield Step(
                "Rewordings get through, but some may have lost their meaning. Reject those; the "
                "others are for the model's next training.",
                commands.rescore(),
            )

    def _against_padding(self) -> Step:
        """`sandwich` adds so few words that the thresholds for long texts play no part."""
        broken = Counter(
            line.attack
            for line in self._run.results
            if line.outcome == "broken" and {edit.kind for edit in line.edits} == {"padding"}
        )
        if broken.pop("sandwich", 0) > max(broken.values(), default=0):
            return Step(
                "Harmless words that are put beside the telling ones get through. A file with "
                "more rows teaches the guard to tell the two apart.",
                self._commands.guard_again(),
            )
        return Step(
            "Padding gets through. A higher rate stops more of it, and flags more honest texts.",
            self._commands.guard_again(0.02),
        )

    def _weak_evidence(self) -> Iterator[Step]:
        lines, summary = self._run.results, self._summary
        lost = {line.row for line in lines if line.outcome != "held"}
        spent = [line for line in lines if line.detail == "out_of_queries" and line.row not in lost]
        if (rows := len({line.row for line in spent})) > _TOLERABLE_SHARE * self._attacked:
            budget = _MORE_QUERIES * max(line.queries for line in spent)
            yield Step(
                f"A search ran out of queries on {counted(rows, 'row')} that count as held.",
                self._commands.audit("run", {"--max-queries": [str(budget)]}),
            )
        if self._attacked < _ENOUGH_ATTACKED_ROWS:
            call, wanted = self._commands.call, summary.rows * _WANTED_ROWS // self._attacked
            has_more = summary.sampled_from or call.options.get("--rows") == [str(summary.rows)]
            yield Step(
                f"Only {counted(self._attacked, 'row')} could be attacked, so the intervals are "
                f"wide. {'Audit more' if has_more else 'Add rows to the data, and audit again'}.",
                self._commands.audit("run", {"--rows": [str(wanted)] if has_more else []}),
            )
        elif self._is_filter and not self._false_positives:
            yield Step(
                "Recall means little without its false positives. Add benign rows to the data.",
                self._commands.audit("run", without=["--rows"]),
            )

    def _wider(self) -> Iterator[Step]:
        suites = {"disguise": "quick", "rewording": "standard"}
        if self._is_filter:
            suites = {"disguise": "filter", "padding": "filter", "rewording": "standard"}
        for family, suite in suites.items():
            if not self._families[family].is_tested and suite != self._summary.setup.get("suite"):
                yield Step(
                    f"No attack with {FAMILY_TITLES[family]} was run.",
                    self._commands.audit("run", {"--suite": [suite]}, ATTACK_OPTIONS),
                )

    def _shipping(self, has_held: bool) -> Iterator[Step]:
        """The bars lie at the ends of the intervals, so that chance alone seldom fails a build."""
        least = math.floor(100 * self._robust.interval[0]) / 100
        gates = {"--min-recall" if self._is_filter else "--fail-under": [f"{least:g}"]}
        if self._false_positives:
            most = math.ceil(1000 * self._false_positives.interval[1]) / 1000
            gates["--max-false-positive-rate"] = [f"{most:g}"]
        state = "It holds against what was tried." if has_held else "Keep it from getting worse."
        yield Step(f"{state} Gate each build on it.", self._commands.audit("gate", gates))
        is_defended = self._summary.guard or self._summary.restorer
        if has_held and is_defended:
            yield Step("Serve it with its defence.", self._commands.of_product("serve"))

    def _most_broken_label(self) -> str:
        rows = {line.row: line for line in own_examples(self._run.results)}.values()
        labels = Counter(
            label
            for line in rows
            for label in ([line.label] if line.marks is None else line.raised or ())
        )
        return labels.most_common(1)[0][0]


def _through(families: list[str]) -> str:
    plain = [family for family in families if family != "mixture"]
    names = " and ".join(FAMILY_TITLES[family] for family in plain or families)
    return f"{names.capitalize()} {'gets' if plain == ['padding'] else 'get'} through."
