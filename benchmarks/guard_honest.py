"""What a guard costs: false positives on odd but honest text, time, and the quality of a scan.

It uses the abuse filters of filters.py, behind the guards that guard.py has fitted.
"""

import argparse
import inspect
import json
import random
import textwrap
import time
from pathlib import Path
from typing import Any

import numpy as np
from filters import SETS, read_rows
from guard import defended, flagged, share

import inure

_NAME = "offensive"


def honest_texts(data: Path, benign: list[str], count: int) -> dict[str, list[str]]:
    def texts(file: str, label: str) -> list[str]:
        return [row["text"] for row in read_rows(data / file) if row["label"] == label]

    rng = random.Random(0)
    reviews = [row["text"] for row in read_rows(data / "en/imdb/dev.jsonl.gz")]
    words = (word.strip(".,()") for review in reviews for word in review.split()[1:])
    names = sorted({word for word in words if word.istitle() and word.isalpha()})
    source = "".join(inspect.getsource(module) for module in (argparse, textwrap, json.decoder))
    lines = [line.strip() for line in source.splitlines() if "(" in line and len(line) > 40]
    kinds = {
        "typos": [line["adversarial"] for line in inure.perturb(benign, "keyboard", rate=0.1)],
        "slang": texts("en/sms_spam/all.jsonl.gz", "ham"),
        "names": [
            f"Meet {' '.join(rng.sample(names, 2))} and {rng.choice(names)} today" for _ in benign
        ],
        "code": lines,
        "German": texts("de/germeval2018/dev.jsonl.gz", "not_offensive"),
        "Spanish": texts("es/hatecheck/dev.jsonl.gz", "not_hateful"),
        "Chinese": texts("zh/toxic/dev.jsonl.gz", "non_toxic"),
        "reviews": reviews[: count // 3],
    }
    return {kind: rng.sample(own, min(count, len(own))) for kind, own in kinds.items()}


def seconds(model: Any, texts: list[str]) -> float:
    started = time.process_time()
    model(texts)
    return time.process_time() - started


def cost(bare: Any, guarded: Any, texts: list[str]) -> str:
    turns = [texts[at : at + 100] for at in range(0, len(texts), 100)]
    times = np.sum([[seconds(model, turn) for model in (bare, guarded)] for turn in turns], 0)
    sent = np.mean([len(one.readings) for one in guarded._verdicts([(t,) for t in texts])])
    return f"{times[1] / times[0]:.2f} times the time, {sent:.2f} texts sent for each"


def scan(bare: Any, guarded: Any, positive: list[str], benign: list[str], label: str) -> str:
    caught = [
        text for text, hit in zip(positive, flagged(bare, positive, label), strict=True) if hit
    ]
    rows = [{"text": text, "label": label} for text in caught[:100]]
    results = inure.audit(bare, rows, evade=label, attacks="disguise").results
    planted = [line["adversarial"] for line in results if line["outcome"] == "broken"]
    found = [line["row"] for line in inure.scan(guarded, planted + benign)]
    hits = sum(row < len(planted) for row in found)
    return f"planted {share(hits, len(planted))}; honest {share(len(found) - hits, len(benign))}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds en/, de/, es/ and zh/")
    parser.add_argument("--filters", type=Path, required=True, help="the --out of filters.py")
    parser.add_argument("--out", type=Path, required=True, help="the --out of guard.py")
    parser.add_argument("--models", nargs="+", default=["tfidf", "transformer"])
    parser.add_argument("--split", default="dev", choices=["dev", "tune"])
    parser.add_argument("--rows", type=int, default=300)
    options = parser.parse_args()
    label, rows = SETS[_NAME].label, read_rows(options.filters / _NAME / f"{options.split}.jsonl")
    positive, benign = (
        [r["text"] for r in rows if (r["label"] == label) == own] for own in (True, False)
    )
    other = [r["text"] for r in read_rows(options.data / "en/civil-comments/dev.jsonl.gz")]
    for kind in options.models:
        bare, guarded = (
            defended(_NAME, kind, one, options.filters, options.out / f"{_NAME}-{kind}-{one}/model")
            for one in ("bare", "guard")
        )
        kinds = honest_texts(options.data, benign, options.rows)
        for title, texts in {**kinds, "abuse from another site": other[: options.rows]}.items():
            before, after = (np.mean(flagged(model, texts, label)) for model in (bare, guarded))
            print(
                f"{kind}, {title}: {before:.1%} -> {after:.1%} of {len(texts)} flagged", flush=True
            )
        # Texts that neither has seen, so that no cache helps.
        fresh = read_rows(options.filters / _NAME / "fit.jsonl")
        for own in sorted({row["label"] for row in fresh}):
            texts = [row["text"] for row in fresh if row["label"] == own][: options.rows]
            print(f"{kind}, {own}: {cost(bare, guarded, texts)}")
        print(f"{kind}, scan: {scan(bare, guarded, positive, benign, label)}", flush=True)


if __name__ == "__main__":
    main()
