"""What an audit costs as rows grow, and whether scaled or noisy scores mislead it."""

import argparse
import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import softmax
from spam_pairs import read_rows

import inure
from inure.models.loading import load_classifier

MEASURED = """
import json, resource, sys, time, inure
model, data, rows = inure.load(sys.argv[1]), sys.argv[2], int(sys.argv[3])
inure.audit(model, data, rows=1, attacks="deepwordbug")
started = time.perf_counter()
summary = inure.audit(model, data, rows=rows, attacks="deepwordbug").summary
queries = summary["attacks"]["deepwordbug"]["mean_queries"] * summary["clean_accuracy"] * rows
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps({"time": time.perf_counter() - started, "queries": queries, "memory": peak}))
"""


def print_growth(model: str, data: Path, rows: int) -> None:
    """On the same texts ten times over the cache would do the work, so the rows are distinct."""
    small, large = (
        json.loads(subprocess.check_output([sys.executable, "-c", MEASURED, model, data, str(n)]))
        for n in (rows, 10 * rows)
    )
    ratios = ", ".join(f"{large[key] / small[key]:.2f} times the {key}" for key in small)
    print(f"{10 * rows} rows against {rows}: {ratios}", flush=True)


def print_masking(model: str, rows: list[dict[str, str]], attack: str) -> None:
    classifier, rng = load_classifier(model, None, None), np.random.default_rng(0)

    @cache
    def logits(text: str) -> np.ndarray:
        return classifier.logits(classifier.encode([(text,)]))[0]

    for title, change in {
        "as it is": lambda z: z,
        "logits × 100": lambda z: 100 * z,
        "logits × 100, as float32 probabilities": lambda z: softmax(np.float32(100 * z)),
        "noise of deviation 0.3 on each logit": lambda z: z + 0.3 * rng.normal(size=z.shape),
        "noise of deviation 1 on each logit": lambda z: z + rng.normal(size=z.shape),
        "labels only": lambda z: np.eye(len(z))[z.argmax()],
    }.items():

        def victim(texts: list[str], change=change) -> list[dict[str, float]]:
            return [dict(zip(classifier.classes, change(logits(t)), strict=True)) for t in texts]

        summary = inure.audit(victim, rows, attacks=[attack, "hard-label"]).summary
        figures = {"clean": summary["clean_accuracy"], "both": summary["robust_accuracy"]}
        figures |= {name: entry["accuracy"] for name, entry in summary["attacks"].items()}
        flags = [flag.partition(":")[0] for flag in summary["flags"]]
        print(title, *(f"{name} {share:.0%}" for name, share in figures.items()), flags, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a classifier for SST-2")
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/")
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--attack", default="deepwordbug")
    parser.add_argument("--only", choices=["growth", "masking"])
    arguments = parser.parse_args()
    if arguments.only != "growth":
        rows = read_rows(arguments.data / "sst2/dev.jsonl.gz")[: arguments.rows]
        print_masking(arguments.model, rows, arguments.attack)
    if arguments.only != "masking":
        print_growth(arguments.model, arguments.data / "sst2/train.jsonl.gz", arguments.rows)


if __name__ == "__main__":
    main()
