"""One or more audits of models that write text, as a table and a sentence."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from inure.errors import InputError
from inure.reporting.comparison import Runs, describe_p
from inure.results.lines import (
    ReplyLine,
)
from inure.results.run import AnyRun
from inure.results.statistics import Change
from inure.results.summary import ReplyScores
from inure.text.escaping import counted

COLUMNS = ("success", "real drop", "reply length", "cosine", "METEOR", "BLEU", "ROUGE-L", "queries")
_BINS = 12


class Spread(NamedTuple):
    title: str
    run: str
    shares: list[float]


class ReplyComparison(Runs):
    def __init__(self, runs: Mapping[str, AnyRun]) -> None:
        super().__init__(runs)
        rules = [run.summary.setup["success"] for run in runs.values()]
        if any(rule != rules[0] for rule in rules):
            raise InputError(
                f"{' and '.join(runs)} count success in different ways. Audit them with the same "
                "encoder, min_cosine and real_drop."
            )
        self.success = rules[0]

    def lines(self) -> Iterator[tuple[str, str, list[str]]]:
        """A title, a run, and a cell for each of `COLUMNS`."""
        for name, run in self.runs.items():
            yield "clean", name, ["", "", *_score_cells(run.summary.clean), ""]
        for attack in sorted(self.family_of, key=lambda one: self.family_of[one] == "control"):
            for name, run in self.runs.items():
                if entry := run.summary.attacks.get(attack):
                    rates = [
                        _cell(
                            getattr(entry, f"{key}_rate"),
                            getattr(entry, f"{key}_interval"),
                            100,
                            0,
                            "%",
                        )
                        for key in ("success", "real_drop")
                    ]
                    title = attack + " (control)" * (entry.family == "control")
                    yield (
                        title,
                        name,
                        [*rates, *_score_cells(entry), f"{entry.mean_queries:.0f}"],
                    )

    def findings(self) -> str:
        """On the attack that does the first run most harm."""
        names, runs = list(self.runs), list(self.runs.values())[:2]
        entries = runs[0].summary.attacks
        searches = [one for one in self.shared_attacks if self.family_of[one] != "control"]
        attack = max(searches or self.shared_attacks, key=lambda one: entries[one].real_drop_rate)
        rows = counted(self.rows, "row")
        if len(runs) == 1:
            entry, control = entries[attack], entries.get("random") if searches else None
            chance = f", against {control.real_drop_rate:.0%} for random edits" if control else ""
            return (
                f"{attack} lowers a score of the reply on {entry.success_rate:.0%} of {rows}, "
                f"and clearly on {entry.real_drop_rate:.0%}{chance}. Replies go from "
                f"{runs[0].summary.clean.length:.1f} to {entry.length:.1f} words."
            )
        first, second = (run.summary.attacks[attack].real_drop_rate for run in runs)
        before, after = (
            {one.row for one in run.results if one.attack == attack and one.real_drop}
            for run in runs
        )
        meteor = " to ".join(f"{100 * run.summary.clean.meteor:.1f}" for run in runs)
        return (
            f"From “{names[0]}” to “{names[1]}”, the share of {rows} on which {attack} clearly "
            f"lowers a score goes from {first:.0%} to {second:.0%} "
            f"({describe_p(Change.between(before, after, self.rows))}), while clean METEOR goes "
            f"from {meteor}."
        )

    def spreads(self) -> tuple[int, list[Spread]]:
        """The width of a bin in words, and the share of the replies in each bin."""
        lengths: dict[tuple[str, str], dict[int, float]] = {}
        for name, run in self.runs.items():
            for line in run.results:
                for title, scores in (
                    ("clean", line.scores),
                    (line.attack, line.adversarial_scores),
                ):
                    lengths.setdefault((title, name), {})[line.row] = scores["length"]
        width = int(max(max(own.values()) for own in lengths.values()) // _BINS + 1)
        order = ["clean", *self.family_of]
        return width, [
            Spread(*key, [counts[at] / self.rows for at in range(_BINS)])
            for key in sorted(lengths, key=lambda key: order.index(key[0]))
            for counts in [Counter(int(length // width) for length in lengths[key].values())]
        ]

    def examples(self, name: str, count: int) -> list[ReplyLine]:
        """Each row once: real drops first, then the replies that grew most."""

        def harm(line: ReplyLine) -> tuple[bool, float]:
            growth = line.adversarial_scores["length"] - line.scores["length"]
            return line.real_drop, growth

        broken = [line for line in self.runs[name].results if line.outcome == "broken"]
        worst = {line.row: line for line in sorted(broken, key=harm)}
        return sorted(worst.values(), key=harm, reverse=True)[:count]


def _score_cells(scores: ReplyScores) -> list[str]:
    entry = scores.model_dump()
    formats = {"length": (1, 1), "cosine": (1, 2)} | dict.fromkeys(
        ("meteor", "bleu", "rouge"), (100, 1)
    )
    return [
        _cell(entry[key], entry[f"{key}_interval"], *form) if key in entry else ""
        for key, form in formats.items()
    ]


def _cell(value: float, interval: list[float], scale: int, digits: int, unit: str = "") -> str:
    middle, low, high = (f"{scale * number:.{digits}f}" for number in (value, *interval))
    return f"{middle}{unit} ({low}-{high})"
