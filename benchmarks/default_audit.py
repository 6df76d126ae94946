"""The default suite beside its first version, on DistilBERT and SST-2, in CPU time."""

import argparse
import time
from pathlib import Path

from against_textattack import MODEL
from spam_pairs import read_rows
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import inure
from inure.attacks.budget import Budget
from inure.attacks.disguising import DisguiseSettings
from inure.perturbations.prose import prose_words
from inure.perturbations.validity import Validity
from inure.results.statistics import wilson_interval
from inure.text.spans import Edit


def counts(line: dict, settings: DisguiseSettings) -> bool:
    """Whether this example keeps to the rule of validity, and to that budget."""
    texts = (line["text"],)
    budget = Budget(settings, texts, len(prose_words(texts)))
    budget.put_under(Validity(texts), wants_disguises=True)
    edits = (
        Edit(one["start"], one["end"], one["replacement"], one["kind"]) for one in line["edits"]
    )
    return line["outcome"] == "broken" and budget.allows(tuple(edits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/")
    parser.add_argument("--out", type=Path, default=Path("runs/default-audit"))
    parser.add_argument("--rows", type=int, default=100)
    options = parser.parse_args()
    rows = read_rows(options.data / "sst2/dev.jsonl.gz")[: options.rows]
    model = AutoModelForSequenceClassification.from_pretrained(MODEL)
    victim = model, AutoTokenizer.from_pretrained(MODEL)
    budgets = {"the default budget": {}, "any number of words": {"max_word_share": 1}}
    for suite in ("quick", "quick@1"):
        inure.audit(victim, rows[:1], suite=suite, max_queries=3)  # Loads the word lists.
        started = time.process_time()
        lines = inure.audit(victim, rows, suite=suite, out=options.out / suite).results
        seconds, right = (
            time.process_time() - started,
            {line["row"] for line in lines if line["right_when_clean"]},
        )
        queries = sum(line["queries"] for line in lines if line["row"] in right) / len(right)
        print(
            f"{suite}: {seconds:.0f} s, {queries:.0f} queries a row, {len(right)} right when clean"
        )
        for title, given in budgets.items():
            settings = DisguiseSettings.model_validate(given)
            standing = len(right - {line["row"] for line in lines if counts(line, settings)})
            low, high = wilson_interval(standing, len(rows))
            print(f"  standing under {title}: {standing} ({low:.0%} to {high:.0%})", flush=True)


if __name__ == "__main__":
    main()
