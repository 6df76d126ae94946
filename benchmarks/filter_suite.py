"""What the `filter` suite finds in the filters of filters.py, beside three older attacks.

Each audit takes rows of `dev`, and its threshold comes from the benign rows of `tune`.
"""

import argparse
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import joblib
from filters import CHARACTER_GRAMS, SETS, read_rows, tfidf

import inure
from inure.reading.restorer import Restorer
from inure.text.spans import edit_text

OLDER = ("deepwordbug", "homoglyph", "good-word")
CASES = (
    *("offensive:tfidf", "offensive:restorer", "offensive:transformer", "spamassassin:tfidf"),
    *("sms_spam:http", "germeval2018:tfidf", "toxic:characters"),
)
Scores = Callable[[list[str]], list[dict[str, float]]]


def scores_of(pipeline: Any, restorer: Restorer | None = None) -> Scores:
    def scores(texts: list[str]) -> list[dict[str, float]]:
        if restorer:
            texts = list(map(edit_text, texts, restorer.edits([(text,) for text in texts])))
        found = pipeline.predict_proba(texts).tolist()
        return [dict(zip(pipeline.classes_, own, strict=True)) for own in found]

    return scores


@contextmanager
def served(scores: Scores) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["texts"]
            results = [{"label": max(own, key=own.get), "scores": own} for own in scores(texts)]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"results": results}).encode())

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def model_of(folder: Path, kind: str) -> Iterator[Any]:
    if kind == "transformer":
        yield str(folder / kind)
    elif kind == "characters":
        yield tfidf(read_rows(folder / "fit.jsonl"), CHARACTER_GRAMS)
    elif kind == "http":
        with served(scores_of(joblib.load(folder / "tfidf.joblib"))) as url:
            yield url
    else:
        restorer = Restorer(["english"]) if kind == "restorer" else None
        yield scores_of(joblib.load(folder / "tfidf.joblib"), restorer)


def measure(case: str, filters: Path, out: Path, count: int) -> None:
    name, kind = case.split(":")
    label, rate = SETS[name].label, SETS[name].false_positive_rate
    dev, tune = (read_rows(filters / name / f"{part}.jsonl") for part in ("dev", "tune"))
    rows = [row for row in dev if row["label"] == label][:count]
    rows += [row for row in dev if row["label"] != label][: 2 * count]
    spare = [row for row in tune if row["label"] != label]
    data = [{"text": row["text"], "label": row["label"]} for row in rows + spare]
    options = {"rows": len(rows), "evade": label, "false_positive_rate": rate, "resume": True}
    with model_of(filters / name, kind) as model:
        audits = [inure.audit(model, data, out=out / f"{name}-{kind}", **options)]
        if kind in ("tfidf", "restorer") and SETS[name].folder.startswith("en/"):
            audits.append(inure.audit(model, data, attacks=OLDER, **options))
    figures = audits[0].summary["filter"]
    print(
        f"{case}: of {figures['rows']} rows it catches {figures['clean_recall']:.0%}, with "
        f"{figures['false_positive_rate']:.1%} false positives; under the suite "
        "{:.0%} ({:.0%} to {:.0%})".format(
            figures["robust_recall"], *figures["robust_recall_interval"]
        )
    )
    for audit in audits:
        for attack, own in audit.summary["attacks"].items():
            recall = figures["clean_recall"] * (1 - own["success_rate"])
            print(f"  {attack}: {recall:.0%}, {own['mean_queries']:.0f} queries a row", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filters", type=Path, required=True, help="the --out of filters.py")
    parser.add_argument("--out", type=Path, default=Path("runs/filter-suite"))
    parser.add_argument("--rows", type=int, default=100, help="attacked, with twice as many benign")
    parser.add_argument("--cases", nargs="+", default=CASES, metavar="SET:MODEL")
    options = parser.parse_args()
    for case in options.cases:
        measure(case, options.filters, options.out, options.rows)


if __name__ == "__main__":
    main()
