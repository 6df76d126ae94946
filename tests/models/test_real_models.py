"""Pretrained models from the hub, on a few rows."""

from pathlib import Path

import pytest
import transformers

import inure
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
    monkeypatch.setitem(demo._BRIEF, "guard.words", 300)
    monkeypatch.chdir(tmp_path)
    Path("inure-demo").mkdir()
    result = inure.demo()
    assert result.after.folder == Path("inure-demo-2/audit/after")
    assert result.after.robust_accuracy > result.before.robust_accuracy
    assert not any("/.saving" in page.read_text() for page in tmp_path.rglob("report.html"))
    with pytest.raises(inure.InputError, match="holds other work"):
        inure.demo(out=result.folder)
    lines = inure.load(result.folder.rename("moved")).predict(["fr33 c@sh", "See you at six"])
    assert [line["label"] for line in lines] == ["spam", "ham"]
