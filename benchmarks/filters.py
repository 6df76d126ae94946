"""Trains the filters that the other benchmarks attack and guard, as their owners would.

Each set's training file is cut in three: `fit` trains the filters, `guard` fits their guards, and
`tune` is for trying things out. `dev` is for the published figures alone.
"""

import argparse
import gzip
import json
import random
from pathlib import Path
from typing import Any, NamedTuple

import joblib

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
Rows = list[dict[str, Any]]
Grams = tuple[str, tuple[int, int]]
CHARACTER_GRAMS = ("char_wb", (2, 5))


class FilterSet(NamedTuple):
    folder: str
    label: str
    false_positive_rate: float
    encoder: str = MINILM
    grams: Grams = ("word", (1, 2))
    most_rows: int = 4000
    """To fine-tune on."""


SETS = {
    "offensive": FilterSet("en/offensive", "offensive", 0.05),
    "sms_spam": FilterSet("en/sms_spam", "spam", 0.02),
    "spamassassin": FilterSet("en/spamassassin", "spam", 0.02),
    "openai-moderation": FilterSet("en/openai-moderation", "flagged", 0.05),
    "germeval2018": FilterSet(
        "de/germeval2018",
        "offensive",
        0.05,
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    ),
    "toxic": FilterSet(
        "zh/toxic", "toxic", 0.05, "google-bert/bert-base-chinese", ("char", (1, 3)), 2000
    ),
}
_WINDOW, _BATCH, _MOST_FIT_ROWS = 128, 16, 4000


def read_rows(path: Path) -> Rows:
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as lines:
        return [json.loads(line) for line in lines]


def write_rows(path: Path, rows: Rows) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def split(source: Path) -> dict[str, Rows]:
    is_whole = (source / "all.jsonl.gz").exists()
    read = read_rows(source / ("all.jsonl.gz" if is_whole else "train.jsonl.gz"))
    rows = list({" ".join(row["text"].lower().split()): row for row in read}.values())
    random.Random(0).shuffle(rows)
    cut = len(rows) * 3 // 10 * is_whole
    dev, rows = rows[:cut] or read_rows(source / "dev.jsonl.gz"), rows[cut:]
    random.Random(0).shuffle(dev)
    first, second = len(rows) * 55 // 100, len(rows) * 85 // 100
    fit = rows[: min(first, _MOST_FIT_ROWS)]
    return {"fit": fit, "guard": rows[first:second], "tune": rows[second:], "dev": dev}


def tfidf(rows: Rows, grams: Grams) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    vectors = TfidfVectorizer(analyzer=grams[0], ngram_range=grams[1], min_df=2, sublinear_tf=True)
    model = make_pipeline(vectors, LogisticRegression(C=10, max_iter=1000))
    return model.fit([row["text"] for row in rows], [row["label"] for row in rows])


def fine_tune(encoder: str, rows: Rows, out: Path) -> None:
    """Plain transformers, so that the filter owes nothing to inure."""
    import torch
    import transformers

    torch.manual_seed(0)
    labels = sorted({row["label"] for row in rows})
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, model_max_length=_WINDOW)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        encoder, id2label=dict(enumerate(labels))
    ).train()
    model.get_input_embeddings().requires_grad_(False)
    ordered = sorted(rows, key=lambda row: len(row["text"]) * random.uniform(0.6, 1.4))
    batches = [ordered[at : at + _BATCH] for at in range(0, len(ordered), _BATCH)]
    is_small = model.config.hidden_size < 768
    epochs, rate = (2 if len(rows) > 1500 else 3, 1e-4) if is_small else (1, 4e-5)
    optimiser = torch.optim.AdamW(model.parameters(), rate, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, 10, epochs * len(batches))
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    for _ in range(epochs):
        for batch in random.sample(batches, len(batches)):
            texts = [row["text"] for row in batch]
            inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            wanted = torch.tensor([labels.index(row["label"]) for row in batch])
            with torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
                loss = model(**inputs, labels=wanted).loss
            loss.backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    tokenizer.save_pretrained(out)
    model.save_pretrained(out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds en/, de/ and zh/")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=list(SETS), choices=list(SETS))
    parser.add_argument("--encoder", help="in place of each set's own")
    options = parser.parse_args()
    for name in options.sets:
        folder = options.out / name
        folder.mkdir(parents=True, exist_ok=True)
        parts = split(options.data / SETS[name].folder)
        for part, rows in parts.items():
            write_rows(folder / f"{part}.jsonl", rows)
        joblib.dump(tfidf(parts["fit"], SETS[name].grams), folder / "tfidf.joblib")
    for name in options.sets:
        folder = options.out / name
        if not (folder / "transformer" / "config.json").exists():
            random.seed(0)
            rows = read_rows(folder / "fit.jsonl")[: SETS[name].most_rows]
            fine_tune(options.encoder or SETS[name].encoder, rows, folder / "transformer")
        print(f"{name}: {folder}", flush=True)


if __name__ == "__main__":
    main()
