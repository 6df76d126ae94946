"""A model inside its user's process: threads, forks and scikit-learn pipelines."""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from toys import ROWS

import inure

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.mark.parametrize("folder", ["1/model", "1/chinese", "3/exported"])
def test_threads_share_a_model(folder):
    model = inure.load(FORMATS / folder)
    batches = [[f"{'a gr3at ' * (at % 9)}movie", "电影很精鼠" * (1 + at % 3)] for at in range(24)]
    expected = list(map(model, batches))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert np.array_equal(list(pool.map(model, batches)), expected)
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("folder", ["1/model", "3/exported"])
def test_a_model_that_is_in_use_works_after_a_fork(folder, monkeypatch, request):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    torch.set_num_threads(2)
    request.addfinalizer(lambda: torch.set_num_threads(1))
    model, texts = inure.load(FORMATS / folder), [f"story {at} " * 30 for at in range(40)]
    expected, done = model(texts), threading.Event()

    def keep_busy():
        while not done.wait(1e-4):
            model(texts[:1])

    def check():
        sys.exit(not np.allclose(model(texts), expected, atol=1e-5))

    threading.Thread(target=keep_busy).start()
    child = multiprocessing.get_context("fork").Process(target=check)
    time.sleep(0.02)
    child.start()
    done.set()
    child.join(30)
    child.kill()
    assert child.exitcode == 0


def test_the_restorer_is_a_step_of_a_pipeline(tmp_path):
    frame, disguised = pd.DataFrame(ROWS), ["a t3rrible story", "a w0nderful story"]
    pipeline = make_pipeline(inure.TextRestorer("english"), CountVectorizer(), MultinomialNB())
    fitted = clone(pipeline).fit(frame["text"], frame["label"])
    joblib.dump(fitted, tmp_path / "model.joblib")
    assert list(joblib.load(tmp_path / "model.joblib").predict(disguised)) == [
        "negative",
        "positive",
    ]
    assert b"inure.languages" not in (tmp_path / "model.joblib").read_bytes()
    with pytest.raises(inure.InputError, match="one column"):
        fitted.predict(frame)
    with pytest.raises(inure.InputError, match="Row 1 is None"):
        fitted.predict(["fine", None])
