import numpy as np
import pytest
import skops.io
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from toys import ROWS

import inure
from inure.runtime.skops_file import _is_trusted

TEXTS, LABELS = ([row[key] for row in ROWS[:40]] for key in ("text", "label"))


def shout(text):
    return text.upper()


def saved(tmp_path, *steps):
    model = make_pipeline(*steps).fit(TEXTS, LABELS)
    skops.io.dump(model, path := tmp_path / "filter.skops")
    return model, path


@pytest.mark.parametrize(
    "steps",
    [
        [inure.TextRestorer("english"), TfidfVectorizer(), CalibratedClassifierCV(LinearSVC())],
        [TfidfVectorizer(), SelectKBest(chi2), RandomForestClassifier(3)],
        [TfidfVectorizer(), GridSearchCV(SVC(), {"C": [1]}, scoring="f1_macro")],
    ],
)
def test_ordinary_pipelines_load(tmp_path, steps):
    model, path = saved(tmp_path, *steps)
    assert np.array_equal(
        [one["label"] for one in inure.predict(path, TEXTS)], model.predict(TEXTS)
    )


def test_another_type_is_named_and_can_be_allowed(tmp_path, monkeypatch):
    _, path = saved(tmp_path, TfidfVectorizer(preprocessor=shout), LinearSVC())
    with pytest.raises(inure.InputError, match=r"INURE_TRUSTED_TYPES=test_skops_file\.shout"):
        inure.load(path)
    monkeypatch.setenv("INURE_TRUSTED_TYPES", "test_skops_file.shout")
    assert inure.load(path).predict(TEXTS[0])[0]["label"] == LABELS[0]


@pytest.mark.parametrize(
    "name",
    [
        "sklearn.datasets._openml.fetch_openml",
        "sklearn.utils.validation.check_array",
        "sklearn.base.defaultdict",
        "sklearn.missing.Class",
        "inure.registry.import_function",
    ],
)
def test_a_name_under_a_trusted_package_is_not_enough(name):
    assert not _is_trusted(name)
