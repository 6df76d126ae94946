"""How much longer a hardened folder takes to predict than its plain baseline.

Each run is a new process, so the restorer starts with empty caches. The two models take turns.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import inure
from inure.text.escaping import to_json

TIMED = """
import sys, time, inure
model = inure.load(sys.argv[1])
model.predict("A frist call loads the word lists.")
started = time.perf_counter()
for _ in inure.predict(model, sys.argv[2]):
    pass
print(time.perf_counter() - started)
"""


def seconds(folder: Path, data: Path) -> tuple[float, float]:
    """For the predictions alone, and for the whole process."""
    started = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", TIMED, str(folder), str(data)])
    return float(printed), time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="hardened from a bare encoder")
    parser.add_argument("--data", type=Path, required=True, help="a file of texts")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        disguised = Path(scratch, "disguised.jsonl")
        copies = inure.perturb(arguments.data, ["typo", "homoglyph", "leetspeak", "graph"])
        lines = (to_json({"text": copy["adversarial"]}) + "\n" for copy in copies)
        disguised.write_text("".join(lines), encoding="utf-8")
        for title, data in (("clean", arguments.data), ("disguised", disguised)):
            turns = [
                (seconds(arguments.folder / "baseline", data), seconds(arguments.folder, data))
                for _ in range(arguments.repeats)
            ]
            for at, part in enumerate(("predicting", "with start-up")):
                plain, hardened = (median(turn[model][at] for turn in turns) for model in (0, 1))
                print(f"{title}, {part}: {hardened / plain:.2f} ({hardened:.1f} s / {plain:.1f} s)")


if __name__ == "__main__":
    main()
