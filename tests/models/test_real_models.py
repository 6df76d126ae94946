"""Pretrained models from the hub, on a few rows."""

from pathlib import Path

import pytest
import transformers

import inure
from inure.guarding.distilling import Budget
from inure.models.helpers.language import masked_language_model, sentence_encoder
from inure.workflows import demo

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REVIEWS = [
    {"text": "A charming little film.", "label": "positive"},
    {"text": "The plot is a mess.", "label": "negative"},
    {"text": "It drags badly.", "label": "negative"},
]


def test_the_standard_suite_finds_examples_that_fool_plain_transformers():
    result = inure.audit(SENTIMENT, REVIEWS, suite="standard", max_queries=60)
    assert (result.clean_accuracy, result.robust_accuracy) == (1, 0)
    assert inure.audit(SENTIMENT, REVIEWS, attacks="invisible").robust_accuracy == 1
    pipeline = transformers.pipeline("text-classification", SENTIMENT)
    for line in (line for line in result.results if line["outcome"] == "broken"):
        assert (
            pipeline(line["adversarial"])[0]["label"].lower() == line["predicted"] != line["label"]
        )


def test_word_attacks_get_sensible_whole_words():
    proposed = masked_language_model("distilbert/distilbert-base-uncased", "cpu").fill(
        "she drank a cup of ", " . [MASK]", 10
    )
    assert "coffee" in proposed and all(map(str.isalpha, proposed))
    encoder = sentence_encoder("sentence-transformers/all-MiniLM-L6-v2", "cpu")
    assert "film" in encoder.neighbours("movie", 5)
    near, far = encoder.similarities("a fine movie", ["a fine film", "a fine sandwich"])
    assert near > 0.85 > far


def test_the_demo_guards_a_filter_in_a_folder_that_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "_AUDITED_ROWS", 6)
    monkeypatch.setattr(demo, "_EPOCHS", 2)
    monkeypatch.setattr("inure.defaults.MAX_QUERIES", 40)
    monkeypatch.setattr("inure.guarding.fit.budget_for", lambda *_: Budget(300, 300, 50, 100))
    monkeypatch.chdir(tmp_path)
    Path("inure-demo").mkdir()
    result = inure.demo()
    assert result.after.folder == Path("inure-demo-2/audit/after")
    before, after = (run.summary["filter"] for run in (result.before, result.after))
    assert before["clean_recall"] == after["clean_recall"] == 1
    assert before["robust_recall"] < 0.5 < after["robust_recall"]
    assert after["false_positive_rate"] == 0
    assert not any("/.saving" in page.read_text() for page in tmp_path.rglob("report.html"))
    with pytest.raises(inure.InputError, match="holds other work"):
        inure.demo(out=result.folder)
    spam = "You have won £900 cash! Claim your free prize at won.example or reply STOP to opt out."
    guarded = inure.load(result.folder.rename("moved"))
    plain, disguised, honest = guarded.predict([spam, "cl@im your fr33 pr1ze", "See you at six"])
    assert (plain["label"], plain["certified"]) == ("spam", True)
    assert (disguised["bare_label"], disguised["label"], honest["label"]) == ("ham", "spam", "ham")


def test_the_demo_gives_each_row_of_the_sample_one_use():
    trained, calibrated, audited = demo._split_sample(seed=0)
    texts = [row.texts for row in (*trained, *calibrated, *audited)]
    assert len(texts) == len(set(texts)) == 1399
    for rows in (trained, audited):
        assert 2 * sum(row.label == "spam" for row in rows) == len(rows)
