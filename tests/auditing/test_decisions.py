"""Thresholds, several labels a text, scikit-learn's own decisions, and the gates."""

import json
import math
import random

import joblib
import numpy as np
import pytest
import skops.io
import transformers
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from toys import NOUNS, QUICK_TRAINING, ROWS, read_lines, write_rows

import inure
from inure.runtime.decision import Decision, bar_for
from inure.runtime.scale import Scale

TEXTS, LABELS = ([row[key] for row in ROWS] for key in ("text", "label"))
TAGGED = [
    {"text": text, "praise": int(label == "positive"), "music": int("music" in text)}
    for text, label in zip(TEXTS, LABELS, strict=True)
]


def fitted(estimator, labels=LABELS):
    return make_pipeline(CountVectorizer(), estimator).fit(TEXTS, labels)


def by_length(texts):
    return [{"ham": 1 - len(text) / 1000, "spam": len(text) / 1000} for text in texts]


def keywords(texts):
    return [{one: 0.1 + 0.8 * (one in text.split()) for one in ("idiot", "kill")} for text in texts]


@pytest.mark.parametrize(
    ("scale", "logits"),
    [
        (Scale.SOFTMAX, [1, 1 + math.log(8), 1]),
        (Scale.LOG, np.log([0.1, 0.8, 0.1])),
        (Scale.SIGMOID, [0, math.log(4), 0]),
        (Scale.PROBABILITY, [0.3, 0.8, 0.3]),
    ],
)
def test_a_score_of_four_fifths_on_each_scale(scale, logits):
    logits = np.array(logits, dtype=float)
    assert scale.evidence(logits, 1) == pytest.approx(math.log(4))
    assert scale.scores(scale.with_evidence(logits, 1, 0.0))[1] == pytest.approx(0.5)
    at_it, above = (Decision(scale=scale, thresholds={1: x}) for x in (0.8, 0.9))
    assert (at_it.raised(logits), above.raised(logits)) == ((1,), (0,))
    assert above.lead(logits, 1) == pytest.approx(math.log(4 / 9))


def test_the_bar_lets_the_asked_share_of_new_rows_through():
    assert bar_for(range(100), 0.05) == 95.5
    assert 7 < bar_for([7] * 100, 0.05) < 7.01
    rng = random.Random(0)
    rates = [1 - bar_for([rng.random() for _ in range(99)], 0.05) for _ in range(2000)]
    assert np.mean(rates) == pytest.approx(0.045, abs=0.002)


@pytest.mark.parametrize(("suffix", "dump"), [("joblib", joblib.dump), ("skops", skops.io.dump)])
def test_a_saved_filter_at_a_threshold_has_scikit_learns_figures(cli, tmp_path, suffix, dump):
    noisy = [label if at % 4 else "negative" for at, label in enumerate(LABELS)]
    model, path = fitted(LogisticRegression(), noisy), tmp_path / f"filter.{suffix}"
    dump(model, path)
    flagged = model.predict_proba(TEXTS)[:, 1] >= 0.7
    data, options = (
        write_rows(tmp_path / "rows.jsonl", ROWS),
        ["--evade=positive", "--threshold=0.7"],
    )
    run = cli(
        "audit", path, data, *options, "--attack=spacing", "--out", tmp_path / "run", "--json"
    )
    figures, truth = json.loads(run.out)["filter"], np.array(LABELS) == "positive"
    assert 0 < figures["clean_recall"] == metrics.recall_score(truth, flagged) < 1
    assert (figures["threshold"], "runs code" in run.err) == (0.7, suffix == "joblib")
    lines = read_lines(cli("predict", path, data, *options).out)
    assert [line["label"] == "positive" for line in lines] == flagged.tolist()


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(fitted(LogisticRegression()), threshold=0.96).fit(TEXTS, LABELS),
        fitted(FixedThresholdClassifier(LogisticRegression(), threshold=0.04)),
    ],
)
def test_a_scikit_learn_model_decides_for_itself(model):
    result = inure.audit(model, ROWS, attacks="spacing")
    assert result.clean_accuracy == metrics.accuracy_score(LABELS, model.predict(TEXTS)) < 0.95
    broken = [line for line in result.results if line["outcome"] == "broken"]
    assert all(model.predict([one["adversarial"]])[0] == one["predicted"] for one in broken)
    assert [one["label"] for one in inure.load(model).predict(TEXTS)] == list(model.predict(TEXTS))


@pytest.mark.parametrize("count", [3, 5])
def test_one_against_one_scores_are_not_taken_for_classes(count):
    nouns = [next(noun for noun in NOUNS if noun in text) for text in TEXTS]
    nouns = [noun if noun in NOUNS[:count] else NOUNS[0] for noun in nouns]
    rows = [{"text": text, "label": noun} for text, noun in zip(TEXTS, nouns, strict=True)]
    model = fitted(SVC(decision_function_shape="ovo"), nouns)
    assert inure.audit(model, rows[:20], attacks="spacing").clean_accuracy == 1


def test_a_false_positive_rate_is_met_on_rows_that_are_not_reported():
    def rows(lengths, label):
        return [{"text": "hello " + "x" * (length - 6), "label": label} for length in lengths]

    data = rows([900, 950], "spam") + rows([50, 400], "ham") + rows(range(101, 201), "ham")
    options = {"attacks": "spacing", "evade": "spam", "false_positive_rate": 0.05}
    figures = inure.audit(by_length, data, rows=4, **options).summary["filter"]
    assert figures["threshold"] == pytest.approx(0.1965, abs=1e-5)
    assert (figures["other_rows"], figures["false_positive_rate"]) == (2, 0.5)
    assert inure.audit(by_length, data, **options).summary["filter"]["other_rows"] == 51
    with pytest.raises(inure.InputError, match="at least 20 benign rows"):
        inure.audit(by_length, data[:30], **options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"threshold": 0.5}, "Name that label with --evade"),
        ({"threshold": 80, "evade": "spam"}, "between 0 and 1"),
        ({"threshold": 0.5, "false_positive_rate": 0.1, "evade": "spam"}, "not both"),
        ({"false_positive_rate": 2, "evade": "spam"}, "below 1"),
        ({"threshold": {"junk": 0.5}}, "not a label"),
    ],
)
def test_a_threshold_that_makes_no_sense_is_refused(options, cause):
    with pytest.raises(inure.InputError, match=cause):
        inure.audit(by_length, [{"text": "win", "label": "spam"}], attacks="spacing", **options)


ABUSE = [
    {"text": "you idiot", "idiot": 1, "kill": 0},
    {"text": "kill the idiot", "idiot": 1, "kill": 1},
    {"text": "kill it", "idiot": None, "kill": 0},
    {"text": "you fool", "idiot": 1, "kill": None},
    {"text": "good day", "idiot": 0, "kill": 0},
    {"text": "who knows", "idiot": None, "kill": None},
]


def test_several_labels_in_a_worked_case():
    options = {"labels": ["idiot", "kill"], "attacks": "spacing", "settings": {"max_words": 1}}
    result = inure.audit(keywords, ABUSE, **options)
    outcomes = ["broken", "held", "already_wrong", "already_wrong", "held"]
    assert [line["outcome"] for line in result.results] == outcomes
    keys = ("rows", "other_rows", "clean_recall", "robust_recall", "false_positive_rate")
    figures = {name: [own[key] for key in keys] for name, own in result.summary["labels"].items()}
    # One edit leaves the second row a label, but can take either.
    assert figures == {"idiot": [3, 1, 2 / 3, 0, 0], "kill": [1, 3, 1, 0, 1 / 3]}
    one = inure.audit(keywords, ABUSE, evade="kill", **options)
    assert [line["outcome"] for line in one.results] == ["held", "broken", "already_wrong", "held"]
    assert [one.summary["filter"][key] for key in keys] == figures["kill"]
    assert one.summary["labels"]["idiot"]["robust_recall"] is None
    strict = inure.audit(keywords, ABUSE, threshold={"kill": 0.95}, **options).summary["labels"]
    assert [(own["threshold"], own["clean_recall"]) for own in strict.values()] == [
        (0.5, 2 / 3),
        (0.95, 0),
    ]
    (line,) = inure.predict(keywords, ["kill the idiot"], threshold={"kill": 0.95})
    assert (line["labels"], line["scores"]) == (["idiot"], {"idiot": 0.9, "kill": 0.9})


def test_a_text_that_raises_no_label_has_none():
    clean, rude = inure.predict(keywords, ["good day", "you idiot"], labels="idiot,kill")
    assert (clean["label"], clean["labels"], clean["score"]) == (None, [], 0.1)
    assert (rude["label"], rude["score"]) == ("idiot", 0.9)


def test_independent_scores_are_not_read_as_rivals():
    def model(texts):
        return [{"toxic": 0.99, "insult": 0.98 if text == "you idiot" else 1.0} for text in texts]

    result = inure.audit(model, [{"text": "you idiot", "label": "toxic"}], attacks="spacing")
    assert result.results[0]["outcome"] == "held"


@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, MultiOutputClassifier])
def test_a_multi_label_scikit_learn_model(wrapper):
    truth = np.array([[row["praise"], row["music"]] for row in TAGGED])
    model = fitted(wrapper(LogisticRegression(C=0.05)), truth)
    summary = inure.audit(model, TAGGED, labels="praise,music", attacks="spacing").summary
    recalls = metrics.recall_score(truth, model.predict(TEXTS), average=None)
    assert [own["clean_recall"] for own in summary["labels"].values()] == recalls.tolist()


def test_harden_trains_a_multi_label_head_and_saves_its_thresholds(encoder, tmp_path, no_baseline):
    rows = [row | {"music": None} if at % 5 == 0 else row for at, row in enumerate(TAGGED)]
    options = {"labels": ["praise", "music"], "attacks": "spacing", "threshold": {"music": 0.3}}
    settings = QUICK_TRAINING | {"epochs": 10, "tries": 2}
    result = inure.harden(
        encoder, rows, out=tmp_path, method="respell+r3f", settings=settings, **options
    )
    praise = result.after.summary["labels"]["praise"]
    assert praise["clean_recall"] == 1 and praise["false_positive_rate"] < 0.3
    model, text = inure.load(tmp_path), "what a great music it is"
    (plain,) = transformers.pipeline("text-classification", str(tmp_path), top_k=None)([text])
    (line,) = model.predict([text])
    assert line["scores"] == pytest.approx({one["label"]: one["score"] for one in plain}, abs=1e-5)
    again = inure.audit(tmp_path, rows[:30], labels=["praise", "music"], attacks="spacing")
    assert [own["threshold"] for own in again.summary["labels"].values()] == [0.5, 0.3]


def frail(texts):
    return [{"ham": 0.5, "spam": 2.0 * ("prize" in text.split())} for text in texts]


def sturdy(texts):
    return frail([text.replace(" ", "").translate(dict.fromkeys(b".-_*"))[:5] for text in texts])


@pytest.mark.parametrize(
    ("model", "gate", "status"),
    [
        ("frail", "--fail-under=0.6", 1),  # Its accuracy is 19 of 28, and its recall 0.
        ("sturdy", "--fail-under=0.95", 0),
        ("sturdy", "--fail-under=0.97", 1),
        ("frail", "--min-recall=0.1", 1),
        ("sturdy", "--min-recall=1", 0),
        ("sturdy", "--max-false-positive-rate=0.05", 0),
        ("sturdy", "--max-false-positive-rate=0.04", 1),
        ("sturdy", "--baseline=old", 0),
        ("frail", "--baseline=old", 1),
        ("frail", "--baseline=missing", 2),
    ],
)
def test_gates(cli, tmp_path, monkeypatch, model, gate, status):
    monkeypatch.chdir(tmp_path)
    texts = {"spam": ["prize"] * 8, "ham": ["prize"] + ["hello"] * 19}
    rows = [{"text": text, "label": label} for label, own in texts.items() for text in own]
    inure.audit(sturdy, rows, evade="spam", attacks="spacing", out="old")
    data, options = write_rows(tmp_path / "rows.jsonl", rows), ["--evade=spam", "--attack=spacing"]
    run = cli("audit", f"test_decisions:{model}", data, *options, gate, "--out=new")
    assert run.status == status


@pytest.mark.parametrize(
    "command", ["predict test_decisions:frail", "perturb --edit=typo", "restore"]
)
def test_every_row_gets_a_line_with_its_kept_columns(cli, tmp_path, command):
    (data := tmp_path / "log.csv").write_text("id,text,row\n7,hello,a\n8,,b\n,,\n9,prize,c\n")
    lines = read_lines(cli(*command.split(), data, "--keep=id,row").out)
    found = [[line[key] for key in ("row", "id", "kept_row", "text")] for line in lines]
    assert found == [
        [0, "7", "a", "hello"],
        [1, "8", "b", ""],
        [2, "", "", ""],
        [3, "9", "c", "prize"],
    ]
