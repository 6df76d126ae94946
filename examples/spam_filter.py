"""Guard a scikit-learn spam filter: how much disguised spam gets through, before and after?

python examples/spam_filter.py [MESSAGES.tsv]
"""

import sys
from importlib import resources
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import inure

SAMPLE = resources.files("inure") / "data/sample/messages.tsv"

messages = pd.read_csv(sys.argv[1] if sys.argv[1:] else SAMPLE, sep="\t", keep_default_na=False)
# The guard is calibrated on rows that the filter has not seen.
train, unseen = train_test_split(messages, test_size=0.5, stratify=messages.label, random_state=0)
model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(train.text, train.label)

with TemporaryDirectory() as folder:
    result = inure.guard(model, unseen, evade="spam", attacks="disguise", out=folder)
    guarded = inure.load(folder, model=model)

print(result)
print(guarded.predict(["cl@im your fr33 pr1ze"]))
