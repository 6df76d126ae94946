"""Harden MiniLM on SST-2 with each method, and print the table of docs/results.md.

Finished runs in --out are reused, and interrupted ones resume.
"""

import argparse
import json
from pathlib import Path

import inure
from inure.auditing.statistics import wilson_interval
from inure.data.columns import Columns
from inure.data.rows import read_dataset

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TRAINING_ROWS, ROWS_FOR_SLOW_ATTACKS = 8000, 200
SHORT_AUDIT = ["deepwordbug", "double-typo", "homoglyph"]
SLOW_AUDIT = ["leetspeak", "spacing", "bae"]
VARIANTS: dict[str, tuple[str, dict[str, object]]] = {
    "ungat-capped": ("ungat", {"max_change": 0.15}),
    "augment": ("augment", {}),
}

Column = dict[str, str]


def cell(accuracy: float, interval: list[float]) -> str:
    return f"{100 * accuracy:.1f} ({100 * interval[0]:.0f}–{100 * interval[1]:.0f})"


def figures(audit: inure.Audit) -> Column:
    summary = audit.summary
    column = {"clean": cell(summary["clean_accuracy"], summary["clean_interval"])}
    for name, entry in summary["attacks"].items():
        column[name] = cell(entry["accuracy"], entry["interval"])
    if summary["setup"]["suite"]:
        column["all disguises"] = cell(**summary["families"]["disguise"])
        column["whole suite"] = cell(summary["robust_accuracy"], summary["robust_interval"])
    return column


class Benchmark:
    def __init__(self, data: Path, out: Path) -> None:
        self.data, self.out, self.dev = data, out, data / "sst2/dev.jsonl.gz"

    def harden(self, name: str, method: str, **options: object) -> inure.Hardening:
        return inure.harden(
            MODEL,
            self.data / "sst2/train.jsonl.gz",
            out=self.out / name,
            method=method,
            rows=TRAINING_ROWS,
            eval=self.dev,
            resume=True,
            **options,
        )

    def audit(self, folder: Path, attacks: list[str], rows: int | None = None) -> Column:
        out = self.out / "audits" / f"{folder.name}-{attacks[0]}"
        return figures(
            inure.audit(folder, self.dev, out=out, attacks=attacks, rows=rows, resume=True)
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

    def columns(self, name: str) -> dict[str, Column]:
        if name in VARIANTS:
            # One query a row makes harden's own audits free: "before" is already measured.
            method, settings = VARIANTS[name]
            run = self.harden(name, method, settings=settings, attacks="invisible", max_queries=1)
            return {name: self.audit(run.folder, SHORT_AUDIT) | self.of_folder(run.folder)}
        run = self.harden(name, name)
        if not run.transformers:
            return {name: figures(run.after) | self.of_folder(run.folder)}
        columns = {}
        for title, audit, folder in (
            ("plain", run.before, run.folder / "baseline"),
            (name, run.after, run.folder),
        ):
            slow = self.audit(folder, SLOW_AUDIT, ROWS_FOR_SLOW_ATTACKS)
            on_fewer = {
                f"{key}, {ROWS_FOR_SLOW_ATTACKS} rows": value for key, value in slow.items()
            }
            columns[title] = figures(audit) | self.of_folder(folder) | on_fewer
        return columns | {f"{name} in plain transformers": figures(run.transformers)}


def main() -> None:
    names = ["respell", "ungat", *VARIANTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/ and advglue/")
    parser.add_argument("--out", type=Path, default=Path("runs"))
    parser.add_argument("--only", choices=names, action="append")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.data, arguments.out)
    table: dict[str, Column] = {}
    for name in arguments.only or names:
        table |= benchmark.columns(name)
    print("| | " + " | ".join(table) + " |\n|" + " --- |" * (len(table) + 1))
    for line in dict.fromkeys(key for column in table.values() for key in column):
        print(f"| {line} | " + " | ".join(column.get(line, "") for column in table.values()) + " |")


if __name__ == "__main__":
    main()
