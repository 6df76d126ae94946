"""Peak memory of `predict` and `perturb` on a file, and on one with ten times the rows.

The rows are made here, every fifth with a word of its own, so that no cache can stay small by luck.
"""

import argparse
import os
import string
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

TINY_MODEL = Path(__file__).parent.parent / "tests/formats/1/model"
WORDS = ["the", "story", "was", "great", "awful", "music", "what", "a", "lovely", "ending"]


def write_rows(path: Path, rows: int) -> None:
    rng = Random(0)
    with path.open("w", encoding="utf-8") as file:
        file.write("id,text\n")
        for number in range(rows):
            rare = "".join(rng.choices(string.ascii_lowercase, k=8 * (number % 5 == 0)))
            file.write(f"{number},{' '.join(rng.choices(WORDS, k=4))} {rare}\n")


def peak_megabytes(arguments: list[str], rows: int) -> float:
    process = subprocess.Popen([sys.executable, "-m", "inure", *arguments], stdout=subprocess.PIPE)
    printed = sum(1 for _ in process.stdout)
    _, status, usage = os.wait4(process.pid, 0)
    if status or printed != rows:
        sys.exit(f"{arguments[0]} printed {printed} of {rows} rows, and ended with {status}.")
    return usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=str(TINY_MODEL), help="default: tiny, with a restorer")
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    sizes = (arguments.rows, 10 * arguments.rows)
    with TemporaryDirectory() as scratch:
        files = {rows: Path(scratch, f"{rows}.csv") for rows in sizes}
        for rows, path in files.items():
            write_rows(path, rows)
        for command in (["perturb", "--edit=typo"], ["predict", arguments.model]):
            few, many = (peak_megabytes([*command, str(files[rows])], rows) for rows in sizes)
            print(f"{command[0]}: {few:.0f} MB, then {many:.0f} MB: {many / few:.2f}", flush=True)


if __name__ == "__main__":
    main()
