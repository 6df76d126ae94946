"""Harden and audit briefly on a device in bfloat16. Does the folder answer alike on the CPU?"""

import argparse
import sys
from pathlib import Path

import numpy as np

import inure
from inure.training import METHODS
from parts.rows import read_rows

MODEL, CHINESE_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-chinese"
ROWS, AUDITED_ROWS, TOLERANCE = 64, 4, 0.01


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method")
    parser.add_argument("--data", type=Path, required=True, help="holds en/ and zh/")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--set", action="append", default=[], help="as in mulgat.generator=DIR")
    arguments = parser.parse_args()
    model, task, attack = MODEL, "en/sst2", "deepwordbug"
    if METHODS.load(arguments.method).language == "chinese":
        model, task, attack = CHINESE_MODEL, "zh/toxic", "graph"
    held = read_rows(arguments.data / task / "dev.jsonl.gz")[:AUDITED_ROWS]
    result = inure.harden(
        model,
        read_rows(arguments.data / task / "train.jsonl.gz")[:ROWS],
        out=arguments.out,
        method=arguments.method,
        eval=held,
        attacks=attack,
        max_queries=20,
        settings={"epochs": 1, "bf16": True} | dict(one.split("=", 1) for one in arguments.set),
        device=arguments.device,
        resume=True,
    )
    texts = [row["text"] for row in held]
    there, here = (
        inure.load(result.folder, device=one)(texts) for one in (arguments.device, "cpu")
    )
    gap = np.abs(np.subtract(there, here)).max()
    errors = sum(line["outcome"] == "error" for line in result.after.results)
    print(f"Scores differ from the CPU's by {gap:.1e} at most, and {errors} attacks failed.")
    if errors or not gap <= TOLERANCE:
        sys.exit(1)


if __name__ == "__main__":
    main()
