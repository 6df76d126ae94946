"""Pairs for MulGAT's generator, from inure's attacks on several victims and tasks.

Each run folder in --out is a source for `inure generator train`. Only training rows are attacked.
"""

import argparse
from pathlib import Path
from random import Random

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from spam_pairs import read_rows

import inure

SHARE_OF_ROWS = {"sst2": 1.0, "offensive": 0.2}
VICTIMS = {
    "words": ({"ngram_range": (1, 2)}, "deepwordbug"),
    "letters": ({"analyzer": "char_wb", "ngram_range": (3, 5)}, "pwws"),
}
WORDS = range(6, 21)
"""A shorter text leaves the generator no word to choose, and a longer one is slow to learn from."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/ and offensive/")
    parser.add_argument("--out", type=Path, default=Path("runs/pairs"))
    parser.add_argument("--rows", type=int, default=1500, help="of SST-2, for each victim")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for task, share in SHARE_OF_ROWS.items():
        rows = read_rows(arguments.data / task / "train.jsonl.gz")
        rows = [{"text": row["text"].strip(), "label": row["label"]} for row in rows]
        fitting = [row for row in rows if len(row["text"].split()) in WORDS] or rows
        for name, (features, attack) in VICTIMS.items():
            victim = make_pipeline(TfidfVectorizer(**features), LogisticRegression(max_iter=300))
            victim.fit([row["text"] for row in rows], [row["label"] for row in rows])
            count = min(max(round(share * arguments.rows), 1), len(fitting))
            run = inure.audit(
                victim,
                Random(name).sample(fitting, count),
                attacks=[attack],
                settings={"max_words": 3},
                out=arguments.out / f"{task}-{name}",
                resume=True,
            )
            broken = run.clean_accuracy - run.robust_accuracy
            print(f"{task}-{name}: {attack} breaks {broken:.0%} of {count} rows", flush=True)


if __name__ == "__main__":
    main()
