"""What to do next: mend the measurement, then the model, and ship only what has held."""

import math
import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from inure.reporting.commands import Commands, blanks_in, shell_line, with_own_folders
from inure.reporting.comparison import Comparison
from inure.reporting.families import FAMILY_TITLES, getting_through
from inure.reporting.verdict import ENOUGH_ATTACKED_ROWS, MOST_FALSE_POSITIVES, Judge
from inure.results.lines import own_examples
from inure.results.privacy import BENIGN_NAME
from inure.results.summary import GuardFigures
from inure.text.escaping import counted

_MOST_STEPS = 3
_WANTED_ROWS = 200
_MORE_QUERIES = 5
_TOLERABLE_SHARE = 0.1
"""Of the attacked rows, those that may run out of queries without a call for more."""
_HIGHER_ADDED_RATE, _HIGHEST_ADDED_RATE = 0.02, 0.1
_LOWER_RATE, _BENIGN_ROWS_FOR_IT = 0.02, 120
_BENIGN_ROWS_FOR_A_GUARD = 40
"""A guard calibrates on 30 or more, once a fifth has been held out."""


class Step(NamedTuple):
    cause: str
    action: str
    command: str

    @property
    def blanks(self) -> str:
        return blanks_in(self.command)


def next_steps(comparison: Comparison) -> list[Step]:
    """For the run that the verdict is about. There is always one, and the first matters most."""
    steps = _Adviser(Judge(comparison)).steps()
    commands = with_own_folders(step.command for step in steps)
    return [step._replace(command=own) for step, own in zip(steps, commands, strict=True)]


class _Adviser:
    def __init__(self, judge: Judge) -> None:
        self._judge, self._level = judge, judge.verdict().level
        self._run, self._summary = judge.run, judge.run.summary
        self._commands = Commands(judge.run)

    def steps(self) -> list[Step]:
        if blocker := self._blocker():
            return [blocker]
        steps, wider = list(self._unfinished()), list(islice(self._wider(), 1))
        if self._level == "safe":
            steps += [*self._shipping(), *wider]
        elif self._level == "not safe":
            remedies = [*self._defences(), *self._fewer_false_positives()] or [self._retraining()]
            steps += [*remedies, *self._weak_evidence(), *wider]
        else:
            steps += [*self._weak_evidence(), *self._defences()]
            if not (steps or (self._judge.is_narrow and wider)):
                steps.append(self._other_doubt())
            steps += [*wider, *self._shipping()]
        return steps[:_MOST_STEPS]

    def _blocker(self) -> Step | None:
        """What makes every figure meaningless."""
        for flag in self._summary.flags:
            if flag.startswith("label_order:"):
                words = shlex.split(flag[flag.index("--label-map") :])
                pairs = [one.removeprefix("--label-map=") for one in words if one != "--label-map"]
                return Step(
                    "The labels may be matched to the wrong classes.",
                    "If this order of the labels is the right one, audit again with it.",
                    self._commands.audit("run", {"--label-map": pairs}),
                )
        if self._judge.robust.is_untried:
            action = "Find an attack for the language of these rows."
            return Step("No attack tried anything.", action, shell_line("list"))
        if not self._judge.attacked:
            return Step(
                "No row to attack was right even when clean.",
                "Check what the model answers.",
                self._commands.of_product("predict", self._commands.call.data or "DATA"),
            )
        return None

    def _unfinished(self) -> Iterator[Step]:
        outcomes = {line.outcome for line in self._run.results}
        resume = self._commands.resume()
        if "rejected" in outcomes and resume:
            action = "Attack the rows of the rejected examples again."
            yield Step("The search stopped at examples that you rejected.", action, resume)
        elif "error" in outcomes:
            yield Step(
                "The model failed on some rows, which count as lost.",
                "Mend the model's errors, and try those rows again.",
                resume or self._commands.audit("run"),
            )

    def _defences(self) -> Iterator[Step]:
        leaking, is_filter = self._judge.leaking, self._judge.is_filter
        tricks = [family for family in leaking if family != "rewording"]
        commands, is_guarded = self._commands, self._summary.guard
        can_train = commands.call.trainable and not (
            is_guarded and commands.call.command == "audit"
        )
        is_hardened = commands.call.command == "harden" or self._summary.restorer
        should_train = can_train and (is_guarded or not is_hardened)
        if tricks and not is_guarded and (is_filter or not should_train):
            yield self._guarding(tricks)
            leaking = [family for family in leaking if family not in tricks]
        if is_guarded and "padding" in tricks and commands.call.command == "guard":
            yield from self._against_padding()
        leaking = [family for family in leaking if not (is_guarded and family == "padding")]
        if leaking and should_train:
            command = commands.harden("ungat" if leaking == ["rewording"] else None)
            yield Step(getting_through(leaking), "Train the model against these attacks.", command)
        elif tricks and is_guarded:
            yield Step(
                getting_through(tricks),
                "Scan a log of yours, to see which tricks people really use.",
                commands.of_product("scan", "LOG"),
            )
        elif leaking == ["rewording"]:
            yield Step(
                "Rewordings get through, but some may have lost their meaning.",
                "Reject the rewordings that mean something else, and train on the others.",
                commands.rescore(),
            )

    def _guarding(self, tricks: list[str]) -> Step:
        label, summary = self._label_to_guard(), self._summary
        aim = "the filter" if self._judge.is_filter else f"“{label}”, if senders hide from it"
        action = f"Put a guard around {aim}. It needs no training."
        others = {line.row for line in self._run.results if line.label != label}
        if len(others) < _BENIGN_ROWS_FOR_A_GUARD and not (self._has_more_rows or summary.labels):
            action += f" The data needs {_BENIGN_ROWS_FOR_A_GUARD} or more benign rows for that."
        return Step(getting_through(tricks), action, self._commands.guard(label))

    def _against_padding(self) -> Iterator[Step]:
        """`sandwich` adds so few words that the thresholds for long texts play no part."""
        broken = Counter(
            line.attack
            for line in own_examples(self._run.results)
            if {edit.kind for edit in line.edits} == {"padding"}
        )
        guard = self._summary.guard
        rate = (guard.checks.rate if isinstance(guard, GuardFigures) else None) or 0
        higher = max(_HIGHER_ADDED_RATE, 2 * rate)
        # Under --false-positive-rate, the guard gets at most half of that.
        total = self._commands.call.options.get("--false-positive-rate")
        higher = min(higher, float(total[0]) / 2 if total else _HIGHEST_ADDED_RATE)
        if broken.pop("sandwich", 0) > max(broken.values(), default=0):
            yield Step(
                "Harmless words that are put beside the telling ones get through.",
                "Add rows to the file that the guard learns from, and fit it again.",
                self._commands.guard_again(),
            )
        elif higher > rate:
            yield Step(
                "Padding gets through.",
                f"If you can afford added flags on {100 * higher:g}% of honest texts, fit the "
                "guard at that rate, which stops more padding.",
                self._commands.guard_again({"--added-false-positive-rate": [f"{higher:g}"]}),
            )

    def _fewer_false_positives(self) -> Iterator[Step]:
        if not self._judge.flags_too_much:
            return
        cause = f"It flags over {MOST_FALSE_POSITIVES:.0%} of the benign rows."
        figures = self._summary.filter
        is_possible = figures and figures.other_rows >= _BENIGN_ROWS_FOR_IT
        if is_possible and not self._summary.guard and "labels_only" not in self._judge.flags:
            changed = {"--threshold": [], "--false-positive-rate": [str(_LOWER_RATE)]}
            action = "See what it catches at a stricter threshold."
            yield Step(cause, action, self._commands.audit("run", changed))
        else:
            action = "Make the model flag fewer benign texts, and audit again."
            yield Step(cause, action, self._commands.audit("run"))

    def _retraining(self) -> Step:
        return Step(
            "No one kind of attack explains its mistakes.",
            "Train the model on more rows like those that it gets wrong, and audit again.",
            self._commands.audit("run"),
        )

    def _weak_evidence(self) -> Iterator[Step]:
        lines, attacked = self._run.results, self._judge.attacked
        lost = {line.row for line in lines if line.outcome != "held"}
        spent = [line for line in lines if line.detail == "out_of_queries"]
        if self._level == "not shown":  # Any such row raises the flag that withholds "safe".
            tolerable = 0.0
        else:
            tolerable = _TOLERABLE_SHARE * attacked
            spent = [line for line in spent if line.row not in lost]
        if (rows := len({line.row for line in spent})) > tolerable:
            budget = _MORE_QUERIES * max(line.queries for line in spent)
            yield Step(
                f"A search ran out of queries on {counted(rows, 'row')}.",
                "Audit again with more queries.",
                self._commands.audit("run", {"--max-queries": [str(budget)]}),
            )
        if attacked < ENOUGH_ATTACKED_ROWS:
            cause = f"Only {counted(attacked, 'row')} could be attacked, so the intervals are wide."
            yield self._more_rows(cause)
        elif self._judge.is_filter and not self._judge.false_positives:
            yield Step(
                "Recall means little without its false positives.",
                "Add benign rows to the data, and audit again.",
                self._commands.audit("run", without=["--rows"]),
            )

    def _other_doubt(self) -> Step:
        if not self._judge.flags:
            return self._more_rows("The figures are too close to call.")
        return Step(
            "Warnings put the measurement in doubt.",
            "Deal with the warnings, and audit again.",
            self._commands.audit("run"),
        )

    @property
    def _has_more_rows(self) -> bool:
        summary = self._summary
        is_cut = self._commands.call.options.get("--rows") == [str(summary.rows)]
        return bool(summary.sampled_from) or is_cut

    def _more_rows(self, cause: str) -> Step:
        if not self._has_more_rows:
            action = "Add rows to the data, and audit again."
            return Step(cause, action, self._commands.audit("run", without=["--rows"]))
        rows = self._summary.rows
        wanted = max(rows * _WANTED_ROWS // self._judge.attacked, 2 * rows)
        return Step(
            cause, "Audit more rows.", self._commands.audit("run", {"--rows": [str(wanted)]})
        )

    def _wider(self) -> Iterator[Step]:
        suites = {"disguise": "quick", "rewording": "standard"}
        if self._judge.is_filter:
            suites = {"disguise": "filter", "padding": "filter", "rewording": "standard"}
        ran = self._summary.setup.get("suite")
        for family, suite in suites.items():
            if not self._judge.families[family].is_tested and ran not in (suite, "thorough"):
                cause = f"No attack with {FAMILY_TITLES[family]} was run."
                yield Step(cause, f"Run the suite {suite}.", self._commands.with_suite(suite))
        if not ran:
            cause = "Only attacks of your choice were run."
            yield Step(cause, "Run the suite standard.", self._commands.with_suite("standard"))

    def _shipping(self) -> Iterator[Step]:
        """The bars lie at the ends of the intervals, so that chance alone seldom fails a build."""
        judge, is_safe = self._judge, self._level == "safe"
        least = math.floor(100 * judge.robust.interval[0]) / 100
        gates = {"--min-recall" if judge.is_filter else "--fail-under": [f"{least:g}"]}
        if judge.false_positives:
            most = math.ceil(1000 * judge.false_positives.interval[1]) / 1000
            gates["--max-false-positive-rate"] = [f"{most:g}"]
        yield Step(
            "It holds against what was tried." if is_safe else "Keep it from getting worse.",
            "Gate each build on these figures.",
            self._commands.audit("gate", gates),
        )
        if is_safe and (self._summary.guard or self._summary.restorer):
            cause = "The figures are for the model with its defence."
            yield Step(cause, "Serve the two together.", self._commands.of_product("serve"))

    def _label_to_guard(self) -> str:
        """The one lost most often. A guard around a benign label would let more through."""
        rows = {line.row: line for line in own_examples(self._run.results)}.values()
        labels = Counter(
            label
            for line in rows
            for label in ([line.label] if line.marks is None else line.raised or ())
        )
        lost = [label for label, _ in labels.most_common()]
        if self._judge.is_filter:
            return lost[0]
        every = (*lost, *(line.label for line in self._run.results))
        return next((label for label in every if not BENIGN_NAME.fullmatch(label)), lost[0])
