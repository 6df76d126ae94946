"""Audit a scikit-learn spam filter: how much spam gets through once it is disguised?

python examples/spam_filter.py [MESSAGES.tsv]
"""

import sys
from importlib import resources

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import inure

SAMPLE = resources.files("inure") / "data/sample/messages.tsv"
ATTACKS = ["deepwordbug", "homoglyph", "leetspeak"]


def restored(texts: list[str]) -> list[str]:
    return [row["restored"] for row in inure.restore(list(texts))]


messages = pd.read_csv(sys.argv[1] if sys.argv[1:] else SAMPLE, sep="\t", keep_default_na=False)
train, held = train_test_split(messages, test_size=0.2, stratify=messages.label, random_state=0)
plain = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(train.text, train.label)
defended = make_pipeline(FunctionTransformer(restored), plain)

for name, model in {"As trained": plain, "Behind the restorer": defended}.items():
    result = inure.audit(model, held, attacks=ATTACKS, evade="spam")
    print(f"{name}: {result}")
