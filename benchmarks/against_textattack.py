"""inure beside TextAttack, on one model and the same SST-2 rows.

TextAttack goes into an environment of its own under --out. It needs NLTK's stop words and WordNet:
set NLTK_DATA if it cannot download them. Times are CPU time, without imports and loading.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import torch
from spam_pairs import read_rows
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import inure

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
HERE = Path(__file__).parent
# Unpinned, pip tries release after release of transformers before one suits flair.
PACKAGES = ["textattack==0.3.11", "flair==0.15.1", "transformers==4.57.*"]
AT_ITS_BUDGET = {
    "deepwordbug": {"max_word_share": 1, "max_distance": 30},
    "pwws": {"max_word_share": 1},
}


class Figures(NamedTuple):
    broken: float
    queries: float
    gradients: float
    seconds: float

    def __str__(self) -> str:
        return (
            f"broke {self.broken:.1%} in {self.queries:.1f} queries and {self.gradients:.1f} "
            f"gradients a row, {self.seconds:.0f} s"
        )


def peer_python(out: Path) -> Path:
    python, done = out / "venv/bin/python", out / "venv/installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", out / "venv"], check=True)
        constraints = HERE.parent / "constraints.txt"
        subprocess.run([python, "-m", "pip", "install", "-c", constraints, *PACKAGES], check=True)
        done.touch()
    return python


class Benchmark:
    def __init__(self, rows: list[dict[str, str]], out: Path, seeds: int) -> None:
        self.rows, self.out, self.seeds = rows, out, range(seeds)
        self.python = peer_python(out)
        self.model = AutoModelForSequenceClassification.from_pretrained(MODEL)
        self.victim = self.model, AutoTokenizer.from_pretrained(MODEL)
        self.gradients = 0

        def count_gradient(*_: object) -> None:  # A method would be copied along with the model.
            self.gradients += torch.is_grad_enabled()

        self.model.register_forward_hook(count_gradient)
        inure.audit(self.victim, rows[:1], max_queries=3)  # Loads the word lists.

    def peer(self, attack: str, seed: int) -> Figures:
        classes = self.model.config.label2id
        rows = [(row["text"], classes[row["label"].upper()]) for row in self.rows]
        asked, answered = self.out / "order.json", self.out / f"{attack}.json"
        asked.write_text(json.dumps({"model": MODEL, "attack": attack, "seed": seed, "rows": rows}))
        subprocess.run([self.python, HERE / "textattack_peer.py", asked, answered], check=True)
        run = json.loads(answered.read_text())
        right = [row for row in run["rows"] if row["is_right"]]
        broken, queries = (fmean(row[key] for row in right) for key in ("is_broken", "queries"))
        return Figures(broken, queries, 0, run["seconds"])

    def own(self, attack: str, settings: dict[str, object], seed: int) -> Figures:
        self.gradients, started = 0, time.process_time()
        audit = inure.audit(self.victim, self.rows, attacks=attack, settings=settings, seed=seed)
        own, right = audit.summary["attacks"][attack], audit.clean_accuracy * len(self.rows)
        seconds = time.process_time() - started
        return Figures(own["success_rate"], own["mean_queries"], self.gradients / right, seconds)

    def compare(self, attack: str, effort: int) -> None:
        """Prints the means over the seeds."""
        theirs = mean_of([self.peer(attack, seed) for seed in self.seeds])
        print(f"TextAttack's {attack}: {theirs}", flush=True)
        for name, settings in (
            (attack, {}),
            ("disguise", AT_ITS_BUDGET[attack] | {"effort": effort}),
        ):
            for precision in ("0", "1") if name == "disguise" else ("0",):
                os.environ["INURE_FULL_PRECISION"] = precision
                ours = mean_of([self.own(name, settings, seed) for seed in self.seeds])
                print(
                    f"  {name}, INURE_FULL_PRECISION={precision}: {ours}, "
                    f"{theirs.seconds / ours.seconds:.1f} times as fast",
                    flush=True,
                )


def mean_of(runs: list[Figures]) -> Figures:
    return Figures(*map(fmean, zip(*runs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/")
    parser.add_argument("--out", type=Path, default=Path("runs/textattack"))
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--effort", type=int, default=30, help="of disguise")
    parser.add_argument("--attacks", nargs="+", default=["deepwordbug"], choices=AT_ITS_BUDGET)
    arguments = parser.parse_args()
    rows = read_rows(arguments.data / "sst2/dev.jsonl.gz")[: arguments.rows]
    benchmark = Benchmark(rows, arguments.out, arguments.seeds)
    for attack in arguments.attacks:
        benchmark.compare(attack, arguments.effort)


if __name__ == "__main__":
    main()
