"""How much of what other people's Chinese disguises cost is won back by restoring them.

The cost is counted in wrong characters, and on the toxic set also in a filter's accuracy.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from spam_pairs import read_rows

import inure
from inure.languages.chinese.script import HAN
from inure.reading.restorer import Restorer

Restore = Callable[[Sequence[str]], list[str]]


def won_back(clean: np.ndarray, disguised: np.ndarray, restored: np.ndarray) -> str:
    """Each has a loss for each row. The interval is from 2,000 draws of the rows."""
    draws = np.random.default_rng(0).integers(len(clean), size=(2000, len(clean)))
    won, lost = disguised - restored, disguised - clean
    low, high = np.percentile(won[draws].sum(1) / np.maximum(lost[draws].sum(1), 1), [2.5, 97.5])
    return f"{won.sum() / lost.sum():.0%} ({low:.0%} to {high:.0%})"


def wrong_characters(texts: Sequence[str], meant: Sequence[str]) -> np.ndarray:
    pairs = zip(texts, meant, strict=True)
    return np.array([Levenshtein.distance(HAN.findall(a), HAN.findall(b)) for a, b in pairs])


def by(restorer: Restorer) -> Restore:
    return lambda texts: [one for (one,) in restorer.restore([(text,) for text in texts])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of Chinese data")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--filter", help="a model of the toxic set, in place of TF-IDF")
    parser.add_argument("--language-model", action="store_true", help="as `inure restore` does")
    options = parser.parse_args()
    train = read_rows(options.data / "toxic/train.jsonl.gz")
    posts = [row["text"] for row in train]
    restorers: dict[str, Restore] = {
        "dictionary": by(Restorer()),
        "with the task's words": by(Restorer.learn(posts)),
    }
    if options.language_model:
        restorers = {"with BERT": lambda texts: [one["restored"] for one in inure.restore(texts)]}
    model = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2, sublinear_tf=True),
        LogisticRegression(C=10, max_iter=1000),
    )
    model.fit(posts, [row["label"] for row in train])
    loaded = options.filter and inure.load(options.filter)

    def errors(texts: list[str], rows: list[dict[str, str]]) -> np.ndarray:
        labels = [one["label"] for one in loaded.predict(texts)] if loaded else model.predict(texts)
        return np.array(
            [label != row["label"] for label, row in zip(labels, rows, strict=True)], int
        )

    for name in ("toxic/dev_homophone", "toxic/dev_emoji", "hed-cold/dev", "hatecheck/dev"):
        rows = read_rows(options.data / f"{name}.jsonl.gz")
        if not name.startswith("toxic"):
            rows = [
                {"text": one["clean"], "adversarial": one["text"]}
                for one in rows
                if one.get("clean") not in (None, one["text"])
            ]
        rows = rows[: options.rows]
        clean, disguised = ([row[key] for row in rows] for key in ("text", "adversarial"))
        before = [errors(texts, rows) for texts in (clean, disguised)] if "label" in rows[0] else []
        print(f"{name}, {len(rows)} rows", *(f"accuracy {1 - one.mean():.1%}" for one in before))
        for title, restore in restorers.items():
            restored = restore(disguised)
            wrong = (wrong_characters(texts, clean) for texts in (clean, disguised, restored))
            accuracy = f", accuracy {won_back(*before, errors(restored, rows))}" if before else ""
            print(f"  {title}: characters {won_back(*wrong)}{accuracy}", flush=True)
    titles = [row["text"] for row in read_rows(options.data / "tnews/dev.jsonl.gz")[: options.rows]]
    for title, restore in restorers.items():
        changed = sum(map(str.__ne__, titles, restore(titles)))
        print(f"clean titles changed, {title}: {changed} of {len(titles)}")


if __name__ == "__main__":
    main()
