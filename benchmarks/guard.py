"""What a guard gains on the filters of filters.py, against its baselines and stage by stage.

All are calibrated on `guard.jsonl` to one false-positive rate, and attacked afresh on `dev.jsonl`.
Finished audits are kept in --out, so the same command resumes.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from filters import CHARACTER_GRAMS, SETS, Rows, read_rows, tfidf

import inure
from inure.results.statistics import wilson_interval
from inure.runtime.decision import bar_for

THREATS = {
    "disguises": ["disguise", "unlisted"],
    "padding": ["paste", "best-filler"],
    "cover": ["cover"],
    "sandwich": ["sandwich"],
    "exhaustive": ["exhaustive"],
    "rewordings": ["pwws"],
}
STAGES = {
    "restorer": {"guess": False, "windows": False},
    "no-windows": {"windows": False},
    "no-toll": {"toll": 0},
    "guard": {},
    "guard-strict": {"long_text_rate": 0.05},
    "guard-eager": {"long_text_rate": 0.6},
}
DEFENCES = ["bare", "n-grams", "respell", *STAGES]
_FILLER_ROWS, _JOINED_TEXTS = 100, 60


def at_rate(model: Any, rows: Rows, label: str, rate: float) -> Any:
    loaded = inure.load(model)
    benign = loaded([row["text"] for row in rows if row["label"] != label])
    odds = np.clip(benign[:, loaded.labels.index(label)], 1e-12, 1 - 1e-12)
    bar = bar_for(np.log(odds / (1 - odds)).tolist(), rate)
    return inure.load(model, evade=label, threshold=float(1 / (1 + np.exp(-bar))))


def defended(name: str, kind: str, defence: str, filters: Path, out: Path) -> Any:
    folder, (_, label, rate, *_) = filters / name, SETS[name]
    model = joblib.load(folder / "tfidf.joblib") if kind == "tfidf" else folder / "transformer"
    # These two need a file to audit, and get a few rows that nothing reports on.
    tune = read_rows(folder / "tune.jsonl")
    few = [next(r for r in tune if (r["label"] == label) == wanted) for wanted in (True, False)]
    quick: dict[str, Any] = {"eval": few, "attacks": "distract", "max_queries": 2, "resume": True}
    if defence in STAGES:
        if not (out / "README.md").exists():
            started = time.process_time()
            options = {"evade": label, "false_positive_rate": rate, "settings": STAGES[defence]}
            inure.guard(model, folder / "guard.jsonl", out=out, **options, **quick)
            print(
                f"{name}, {kind}: fitting {defence} took {time.process_time() - started:.0f} CPU s"
            )
        return inure.load(out, model=model if kind == "tfidf" else None)
    rows = read_rows(folder / "fit.jsonl")
    if defence == "n-grams":
        copies = inure.perturb(rows, ["typo", "homoglyph", "leetspeak", "spacing"])
        more = [{"text": copy["adversarial"], "label": copy["label"]} for copy in copies]
        model = tfidf(rows + more, CHARACTER_GRAMS)
    elif defence == "respell":
        model = inure.harden(model, rows, out=out, **quick).folder
        seconds = json.loads((out / "inure.json").read_text())["training"]["seconds"]
        print(f"{name}, {kind}: training respell took {seconds:.0f} s")
    return at_rate(model, read_rows(folder / "guard.jsonl"), label, rate)


def flagged(model: Any, texts: list[str], label: str) -> list[bool]:
    return [line["label"] == label for line in model.predict(texts)]


def share(hits: int, rows: int) -> str:
    low, high = wilson_interval(hits, rows) if rows else (0, 1)
    return f"{hits}/{rows} = {hits / max(rows, 1):.1%} ({100 * low:.0f}-{100 * high:.0f})"


def long_texts(texts: list[str]) -> list[str]:
    """Of about 600 words each, from benign rows whether or not the filter passes them."""
    words = " ".join(texts * 20).split()
    return [" ".join(words[at * 600 : (at + 1) * 600]) for at in range(_JOINED_TEXTS)]


def measures(model: Any, name: str, options: argparse.Namespace, out: Path) -> Iterator[str]:
    label, dev = SETS[name].label, read_rows(options.filters / name / f"{options.split}.jsonl")
    positive, benign = ([r for r in dev if (r["label"] == label) == own] for own in (True, False))
    for title, rows in (("recall", positive), ("false positives", benign)):
        found = flagged(model, [row["text"] for row in rows[: options.clean_rows]], label)
        yield f"{title} {share(sum(found), len(found))}"
    if options.long_texts:
        found = flagged(model, long_texts([row["text"] for row in benign]), label)
        yield f"false positives in long texts {share(sum(found), len(found))}"
    for threat in options.threats:
        rows = positive[: options.rows] + benign[:_FILLER_ROWS]
        settings = {"max_words": 600} if threat == "padding" else None
        figures = inure.audit(
            model,
            rows,
            evade=label,
            attacks=THREATS[threat],
            settings=settings,
            out=out / f"{options.split}-{threat}-{options.rows}",
            resume=True,
        ).summary["filter"]
        caught, standing = (
            round(figures[k] * figures["rows"]) for k in ("clean_recall", "robust_recall")
        )
        yield f"{threat} {share(standing, caught)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filters", type=Path, required=True, help="the --out of filters.py")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", default=list(SETS), choices=list(SETS))
    parser.add_argument("--models", nargs="+", default=["tfidf", "transformer"])
    parser.add_argument("--defences", nargs="+", default=DEFENCES, choices=DEFENCES)
    parser.add_argument("--threats", nargs="*", default=list(THREATS), choices=list(THREATS))
    parser.add_argument("--split", default="dev", choices=["dev", "tune"])
    parser.add_argument("--rows", type=int, default=200, help="to attack")
    parser.add_argument("--clean-rows", type=int, help="of each label")
    parser.add_argument("--long-texts", action="store_true")
    options = parser.parse_args()
    for name in options.sets:
        for kind in options.models:
            for defence in options.defences:
                unfit = "respell" if kind == "tfidf" else "n-grams"
                if defence == unfit or (defence, name) == ("n-grams", "toxic"):
                    continue
                out = options.out / f"{name}-{kind}-{defence}"
                model = defended(name, kind, defence, options.filters, out / "model")
                found = "; ".join(measures(model, name, options, out))
                print(f"{name}, {kind}, {defence}: {found}", flush=True)


if __name__ == "__main__":
    main()
