"""Harden MiniLM on SST-2 with each method, and print its accuracy under each attack.

Finished runs in --out are reused, and interrupted ones resume.
"""

import argparse
import json
from pathlib import Path

from transformers import pipeline

import inure
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.results.statistics import wilson_interval

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TRAINING_ROWS, ROWS_FOR_MORE_ATTACKS = 8000, 200
ATTACKS = ["deepwordbug", "double-typo", "homoglyph"]
MORE_ATTACKS = ["leetspeak", "spacing", "repeat", "fancy", "emoji", "real-word", "pwws"]

Column = dict[str, str]


def cell(accuracy: float, interval: list[float]) -> str:
    return f"{100 * accuracy:.1f} ({100 * interval[0]:.0f}–{100 * interval[1]:.0f})"


def figures(audit: inure.Audit) -> Column:
    summary = audit.summary
    column = {"clean": cell(summary["clean_accuracy"], summary["clean_interval"])}
    for name, entry in summary["attacks"].items():
        column[name] = cell(entry["accuracy"], entry["interval"])
    column["all of them"] = cell(summary["robust_accuracy"], summary["robust_interval"])
    return column


class Benchmark:
    def __init__(self, data: Path, out: Path) -> None:
        self.data, self.out, self.dev = data, out, data / "sst2/dev.jsonl.gz"

    def harden(self, method: str) -> inure.Hardening:
        return inure.harden(
            MODEL,
            self.data / "sst2/train.jsonl.gz",
            out=self.out / method,
            method=method,
            rows=TRAINING_ROWS,
            eval=self.dev,
            attacks=ATTACKS,
            resume=True,
        )

    def of_folder(self, folder: Path) -> Column:
        rows = read_dataset(self.data / "advglue/sst2.jsonl.gz", Columns(), "utf-8", None).rows
        predictions = inure.load(folder).predict([row.texts for row in rows])
        right = sum(one["label"] == row.label for one, row in zip(predictions, rows, strict=True))
        seconds = json.loads((folder / "inure.json").read_text())["training"]["seconds"]
        return {
            "AdvGLUE": cell(right / len(rows), wilson_interval(right, len(rows))),
            "training seconds": f"{seconds:.0f}",
        }

    def columns(self, method: str) -> dict[str, Column]:
        run = self.harden(method)
        return {
            "plain": figures(run.before) | self.of_folder(run.folder / "baseline"),
            method: figures(run.after) | self.of_folder(run.folder),
        }

    def under_more_attacks(self, folder: Path) -> dict[str, Column]:
        models = {
            "plain": (folder / "baseline", MORE_ATTACKS),
            "respell": (folder, MORE_ATTACKS),
            "without inure": (pipeline("text-classification", str(folder)), MORE_ATTACKS[:5]),
        }
        return {
            title: figures(
                inure.audit(
                    model,
                    self.dev,
                    out=self.out / "more" / title,
                    attacks=["deepwordbug", "homoglyph", *attacks],
                    rows=ROWS_FOR_MORE_ATTACKS,
                    resume=True,
                )
            )
            for title, (model, attacks) in models.items()
        }


def print_table(table: dict[str, Column]) -> None:
    print("| | " + " | ".join(table) + " |\n|" + " --- |" * (len(table) + 1))
    for line in dict.fromkeys(key for column in table.values() for key in column):
        print(f"| {line} | " + " | ".join(column.get(line, "") for column in table.values()) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/ and advglue/")
    parser.add_argument("--out", type=Path, default=Path("runs"))
    parser.add_argument(
        "--method", action="append", help="beside plain; default: respell and ungat"
    )
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.data, arguments.out)
    methods = arguments.method or ["respell", "ungat"]
    print_table({key: value for one in methods for key, value in benchmark.columns(one).items()})
    if "respell" in methods:
        print_table(benchmark.under_more_attacks(arguments.out / "respell"))


if __name__ == "__main__":
    main()
