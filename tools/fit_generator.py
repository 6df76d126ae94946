"""Builds the edit model that ships, from inure's attacks on TF-IDF filters.

It reads only sets whose licences let what is learnt from them ship, and none of them is about
sentiment or news. Each run is kept in --runs, so a second call only counts again.
"""

import argparse
import gzip
import json
from pathlib import Path
from random import Random

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import inure
from inure.data.columns import Columns
from inure.data.pairs import read_pairs
from inure.languages.english.synonyms import synonyms_of
from inure.models.generators.edit_model import SHIPPED, EditModel

TASKS = ("sms_spam/all", "spamassassin/train", "offensive/train", "openai-moderation/train")
ROWS = {"deepwordbug": 120, "misspell": 120, "homoglyph": 60, "pwws": 900, "distract": 600}
"""For each task. Swaps and distractors seldom fool these filters, so they get the most rows."""
SETTINGS = {"distract": {"max_words": 7}}
"""This keeps a distractor about as short as a sentence."""
MOST_WORDS = 25


def shortened_rows(path: Path) -> list[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [
            {"text": " ".join(row["text"].split()[:MOST_WORDS]), "label": row["label"]}
            for row in map(json.loads, lines)
        ]


def with_synonyms_only(model: EditModel) -> EditModel:
    """`pwws` checks neither form nor meaning, so that `could` becomes `toilet`."""
    swaps = {
        word: kept
        for word, counts in model.swaps.items()
        if (kept := {other: counts[other] for other in counts if other in synonyms_of(word)})
    }
    return model.model_copy(update={"swaps": swaps})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sms_spam/ and the others")
    parser.add_argument("--runs", type=Path, default=Path("runs/pairs"))
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    pairs = []
    for task in TASKS:
        rows = shortened_rows(arguments.data / f"{task}.jsonl.gz")
        victim = make_pipeline(TfidfVectorizer(), LogisticRegression(class_weight="balanced"))
        victim.fit([row["text"] for row in rows], [row["label"] for row in rows])
        for attack, count in ROWS.items():
            run = arguments.runs / f"{task.partition('/')[0]}-{attack}"
            if not (run / "summary.json").exists():
                chosen = Random(attack).sample(rows, count)
                options = {"settings": SETTINGS.get(attack), "max_queries": 100, "resume": True}
                inure.audit(victim, chosen, attacks=attack, out=run, **options)
            pairs += (own := list(read_pairs(run, Columns(), "utf-8")))
            print(f"{run.name}: {len(own)} pairs", flush=True)
    model = with_synonyms_only(EditModel.learn(pairs))
    model.write(arguments.out)
    print(model.kinds, f"and {sum(model.distractors.values())} distractors in {model.pairs} pairs")


if __name__ == "__main__":
    main()
