"""inure beside TextAttack, on one model and the same SST-2 rows.

TextAttack goes into an environment of its own under --out. It needs NLTK's stop words and WordNet:
set NLTK_DATA if it cannot download them. Times leave out imports and loading the model.
"""

import argparse
import json
import math
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean
from typing import Any

from spam_pairs import read_rows
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import inure

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
HERE = Path(__file__).parent
# Unpinned, pip tries release after release of transformers before one suits flair.
PACKAGES = ["textattack==0.3.11", "flair==0.15.1", "transformers==4.57.*"]
WORD_SHARE = 0.2


def peer_python(out: Path) -> Path:
    python, done = out / "venv/bin/python", out / "venv/installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", out / "venv"], check=True)
        constraints = HERE.parent / "constraints.txt"
        subprocess.run([python, "-m", "pip", "install", "-c", constraints, *PACKAGES], check=True)
        done.touch()
    return python


class ForwardClock:
    def __init__(self, model: Any) -> None:
        self.seconds = 0.0
        model.register_forward_pre_hook(lambda *_: self._add(-time.perf_counter()))
        model.register_forward_hook(lambda *_: self._add(time.perf_counter()))

    def _add(self, seconds: float) -> None:
        self.seconds += seconds


class Benchmark:
    def __init__(self, rows: list[dict[str, str]], out: Path, seconds_as_installed: float) -> None:
        self.rows, self.out, self.seconds_as_installed = rows, out, seconds_as_installed
        self.python = peer_python(out)
        self.model = AutoModelForSequenceClassification.from_pretrained(MODEL)
        self.victim = self.model, AutoTokenizer.from_pretrained(MODEL)
        self.clock = ForwardClock(self.model)

    def peer(self, attack: str, is_tuned: bool, seed: int) -> dict[str, Any]:
        classes = self.model.config.label2id
        order = {
            "model": MODEL,
            "attack": attack,
            "is_tuned": is_tuned,
            "seed": seed,
            "most_seconds": math.inf if is_tuned else self.seconds_as_installed,
            "rows": [(row["text"], classes[row["label"].upper()]) for row in self.rows],
        }
        asked, answered = self.out / "order.json", self.out / f"{attack}-{is_tuned}.json"
        asked.write_text(json.dumps(order))
        subprocess.run([self.python, HERE / "textattack_peer.py", asked, answered], check=True)
        return json.loads(answered.read_text())

    def compare(self, attack: str, seeds: int) -> list[dict[str, Any]]:
        """Prints the means over the seeds, and returns TextAttack's rows for the first."""
        self.clock.seconds, ours, tuned = 0.0, [], []
        for seed in range(seeds):
            started = time.perf_counter()
            audit = inure.audit(self.victim, self.rows, attacks=attack, seed=seed)
            own = audit.summary["attacks"][attack]
            ours.append((own["success_rate"], own["mean_queries"], time.perf_counter() - started))
            tuned.append(self.peer(attack, True, seed))
        theirs = []
        for run in tuned:
            right = [row for row in run["rows"] if row["is_right"]]
            means = (total(right, key) / len(right) for key in ("is_broken", "queries"))
            theirs.append((*means, run["seconds"]))
        seconds = fmean(run[2] for run in ours)
        for name, runs in (("inure", ours), ("TextAttack tuned", theirs)):
            rates, queries, times = zip(*runs, strict=True)
            print(
                f"{attack}, {name}: broke {fmean(rates):.1%} ({min(rates):.1%} to "
                f"{max(rates):.1%}) in {fmean(queries):.1f} queries a row, {fmean(times):.0f} s, "
                f"{fmean(times) / seconds:.2f} times inure's"
            )
        print(f"{attack}, inure: {self.clock.seconds / seeds / seconds:.0%} in forward passes")
        # As installed, every query costs the same: 512 tokens.
        installed = self.peer(attack, False, 0)
        done = total(installed["rows"], "queries")
        whole = installed["seconds"] * total(tuned[0]["rows"], "queries") / done
        print(
            f"{attack}, TextAttack as installed: {whole:.0f} s, {whole / seconds:.0f} times "
            f"inure's, from {len(installed['rows'])} rows and {done} queries",
            flush=True,
        )
        return tuned[0]["rows"]

    def print_under_one_budget(self, peer_rows: dict[str, list[dict[str, Any]]]) -> None:
        """A greedy search held to a budget finds just those of its examples that fit it."""
        print(f"Accuracy with at most {WORD_SHARE:.0%} of the words edited:")
        for attack, rows in peer_rows.items():
            standing = sum(
                row["is_right"]
                and not (row["is_broken"] and row["edited"] <= math.ceil(WORD_SHARE * row["words"]))
                for row in rows
            )
            print(f"  TextAttack's {attack}: {standing / len(rows):.0%}", flush=True)
        settings = {"max_word_share": WORD_SHARE}
        started = time.perf_counter()
        summary = inure.audit(self.victim, self.rows, suite="standard", settings=settings).summary
        print(
            f"  standard: {summary['robust_accuracy']:.0%}, {time.perf_counter() - started:.0f} s"
        )
        for name, entry in (summary["families"] | summary["attacks"]).items():
            print(f"    {name}: {entry['accuracy']:.0%}")


def total(rows: list[dict[str, Any]], key: str) -> int:
    return sum(row[key] for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/")
    parser.add_argument("--out", type=Path, default=Path("runs/textattack"))
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--seconds-as-installed",
        type=float,
        default=60,
        help="after so long, the untuned run stops and is scaled up by its queries; inf for never",
    )
    arguments = parser.parse_args()
    rows = read_rows(arguments.data / "sst2/dev.jsonl.gz")[: arguments.rows]
    benchmark = Benchmark(rows, arguments.out, arguments.seconds_as_installed)
    seeds = {"deepwordbug": arguments.seeds, "pwws": 1}  # PWWS draws nothing at random.
    benchmark.print_under_one_budget({name: benchmark.compare(name, seeds[name]) for name in seeds})


if __name__ == "__main__":
    main()
