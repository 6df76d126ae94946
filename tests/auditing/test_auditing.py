import json
import random

import numpy as np
import pytest
import transformers
from filelock import FileLock
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from toys import ROWS, count_words, flag_names, named_scores, read_lines, save_tiny

import inure
from inure.results.statistics import Change, wilson_interval


def audit(model, rows=ROWS[:60], **options):
    return inure.audit(model, rows, **{"attacks": "deepwordbug"} | options)


def test_formulas_against_worked_cases():
    assert wilson_interval(50, 100) == pytest.approx([0.4038, 0.5962], abs=1e-4)
    assert wilson_interval(0, 10) == pytest.approx([0, 3.8415 / 13.8415], abs=1e-4)
    change = Change.between({0, 99}, {*range(1, 10), 99}, rows=100)
    assert (change.points, change.p_value) == (8, pytest.approx(2 * 11 / 1024))


def test_a_row_is_robust_only_if_it_survives_every_attack():
    def model(texts):
        """Falls for digits in one text, and for invisible characters in the other."""
        fooled = [
            "\u200b" in text
            if text.endswith("?")
            else any(map(str.isdigit, text)) and ";" not in text
            for text in texts
        ]
        return [{"yes": 0.9 - 0.8 * lost, "no": 0.1 + 0.8 * lost} for lost in fooled]

    texts = {"toast toast toast.": "yes", "toast?": "yes", "toast!": "no", "toast, toast;": "yes"}
    rows = [{"text": text, "label": label} for text, label in texts.items()]
    summary = audit(model, rows, attacks=["leetspeak", "invisible"]).summary
    assert (summary["clean_accuracy"], summary["majority_accuracy"]) == (0.75, 0.75)
    assert [attack["accuracy"] for attack in summary["attacks"].values()] == [0.5, 0.5]
    assert summary["attacks"]["invisible"]["success_rate"] == pytest.approx(1 / 3)
    assert summary["robust_accuracy"] == 0.25


@pytest.mark.parametrize("fault", ["raise", "nan"])
def test_a_failure_is_an_error_on_its_own_row_and_never_held(fault):
    def model(texts):
        if fault == "raise" and any("awful" not in t and "story" in t for t in texts):
            raise RuntimeError("out of order")
        scores = count_words(texts)
        scores[["awful" not in text and "story" in text for text in texts]] = np.nan
        return scores

    rows = [{"text": text, "label": 0} for text in ("awful story", "boring story", "awful music")]
    result = audit(model, rows)
    assert [line["outcome"] for line in result.results] == ["error", "error", "held"]
    assert (result.clean_accuracy, result.robust_accuracy) == (2 / 3, 1 / 3)
    assert "errors" in flag_names(result)


def probabilities(texts):
    odds = np.exp(count_words(texts))
    return odds / odds.sum(axis=1, keepdims=True)


def top_label_and_score(texts):
    names = ["negative", "positive"]
    return [{"label": names[row.argmax()], "score": row.max()} for row in probabilities(texts)]


@pytest.mark.parametrize(
    ("model", "flags"),
    [
        (named_scores, set()),
        (count_words, {"label_order_assumed"}),
        (probabilities, {"label_order_assumed"}),
        (lambda texts: probabilities(texts)[:, 1], {"label_order_assumed"}),
        (lambda texts: np.diff(count_words(texts)) / 4, {"label_order_assumed"}),
        (top_label_and_score, set()),
        (
            lambda texts: [max(row, key=row.get).upper() for row in named_scores(texts)],
            {"labels_only"},
        ),
    ],
)
def test_every_kind_of_answer_gives_the_same_audit(model, flags):
    rows = [row for row in ROWS if row["text"].startswith("a ")] * 2
    result = audit(model, rows, attacks="homoglyph")
    assert (result.clean_accuracy, result.robust_accuracy, flag_names(result)) == (1, 0.5, flags)


def test_an_answer_that_the_data_lacks_is_a_wrong_label():
    def model(texts):
        return ["spam" if "prize" in text.split() else "ham" for text in texts]

    (line,) = audit(model, [{"text": "prize", "label": "spam"}], attacks="homoglyph").results
    assert (line["outcome"], line["predicted"]) == ("broken", "ham")


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC(C=0.01)])
def test_a_scikit_learn_pipeline(estimator):
    model = make_pipeline(CountVectorizer(), estimator)
    model.fit([row["text"] for row in ROWS[60:]], [row["label"] for row in ROWS[60:]])
    broken = [line for line in audit(model).results if line["outcome"] == "broken"]
    assert len(broken) > 10
    assert all(model.predict([line["adversarial"]])[0] != line["label"] for line in broken)


def test_every_way_to_pass_a_transformer_gives_the_same_examples(classifier):
    pipeline = transformers.pipeline("text-classification", classifier)
    by_name = audit(classifier).results
    assert audit(pipeline).results == by_name
    assert audit((pipeline.model, pipeline.tokenizer)).results == by_name
    assert audit(pipeline.model, tokenizer=pipeline.tokenizer).results == by_name
    assert audit(inure.load(classifier)).results == by_name
    broken = [line for line in by_name if line["outcome"] == "broken"]
    assert len(broken) > 10
    assert all(pipeline(line["adversarial"])[0]["label"] == line["predicted"] for line in broken)


@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2"])
def test_long_text_is_attacked_where_the_model_reads(tmp_path, family):
    folder = save_tiny(tmp_path, family, "AutoModelForSequenceClassification")
    result = audit(folder, [{"text": "great story " * 5000, "label": label} for label in (0, 1)])
    assert "truncated" in flag_names(result)
    assert all(line["outcome"] != "error" and line["queries"] < 400 for line in result.results)


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"num_labels": 1, "problem_type": "regression"}, "regression"),
        ({"problem_type": "multi_label_classification"}, "multi"),
    ],
)
def test_other_heads_are_refused_by_name(tmp_path, options, name):
    with pytest.raises(inure.InputError, match=name):
        audit(save_tiny(tmp_path, "bert", "AutoModelForSequenceClassification", **options))


def test_swapped_labels_stop_a_run_with_the_option_that_mends_them(tmp_path):
    rows = [{"text": row["text"], "label": int(row["label"] == "negative")} for row in ROWS[:60]]
    for command in (inure.audit, inure.guard):
        with pytest.raises(inure.InputError, match="--label-map 0=positive --label-map 1=negative"):
            command(named_scores, rows, evade=1, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert "label_order" in flag_names(audit(named_scores, rows, label_map={"0": "negative"}))
    mended = audit(named_scores, rows, label_map={"0": "positive", "1": "negative"})
    assert (mended.clean_accuracy, flag_names(mended)) == (1, set())
    assert {line["predicted"] for line in mended.results} == {"1"}


def test_doubtful_measurements_are_flagged():
    def noisy(texts):
        return count_words(texts) + [[random.random() / 10, 0] for _ in texts]

    assert "randomised" in flag_names(audit(noisy))
    assert "majority_line" in flag_names(audit(lambda texts: [[0.9, 0.1]] * len(texts)))
    assert "out_of_queries" in flag_names(audit(named_scores, max_queries=2))
    assert "no_candidates" in flag_names(
        audit(named_scores, [{"text": "加微信", "label": "negative"}])
    )


def test_resuming_after_a_torn_line_gives_the_unbroken_result(tmp_path):
    whole = audit(named_scores, out=tmp_path)
    stored = (tmp_path / "results.jsonl").read_bytes()
    (tmp_path / "results.jsonl").write_bytes(stored[: len(stored) // 2])
    (tmp_path / "summary.json").unlink()
    assert audit(named_scores, out=tmp_path, resume=True) == whole
    lines = read_lines((tmp_path / "results.jsonl").read_text())
    assert sorted(lines, key=lambda line: line["row"]) == whole.results
    assert json.loads((tmp_path / "summary.json").read_text()) == whole.summary


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rows": ROWS[:59]}, "data"),
        ({"seed": 1}, "seed"),
        ({"settings": {"max_distance": 2}}, "attacks"),
    ],
)
def test_resuming_refuses_another_setup(tmp_path, change, cause):
    audit(named_scores, out=tmp_path)
    with pytest.raises(inure.InputError, match=f"its {cause} differed"):
        audit(named_scores, out=tmp_path, resume=True, **change)


def test_two_runs_cannot_share_a_folder(tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(inure.InputError, match="Another run"):
        audit(named_scores, out=tmp_path)


def test_labels_that_match_by_name_are_never_reordered():
    other = {"positive": "negative", "negative": "positive"}
    result = audit(named_scores, [row | {"label": other[row["label"]]} for row in ROWS[:60]])
    assert result.clean_accuracy == 0 and "label_order" not in flag_names(result)


def test_the_order_of_bare_scores_is_mended_by_position():
    def reversed_scores(texts):
        return count_words(texts)[:, ::-1]

    with pytest.raises(inure.InputError, match="--label-map negative=1 --label-map positive=0"):
        audit(reversed_scores, ROWS[:60])
    mended = audit(reversed_scores, ROWS[:60], label_map={"negative": 1, "positive": 0})
    assert mended.clean_accuracy == 1


def test_an_own_attack_that_has_changed_does_not_resume(tmp_path):
    attacks = [
        lambda word, rng: word.upper(),
        lambda word, rng: word.title(),
    ]
    for _ in range(2):
        inure.audit(named_scores, ROWS[:4], attacks=attacks[0], out=tmp_path, resume=True)
    with pytest.raises(inure.InputError, match="own_code differed"):
        inure.audit(named_scores, ROWS[:4], attacks=attacks[1], out=tmp_path, resume=True)
