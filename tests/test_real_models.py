"""Pretrained models from the hub, on a few rows."""

import transformers

import inure
from inure.data.columns import Columns
from inure.data.rows import read_dataset
from inure.models.language import masked_language_model, sentence_encoder

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REVIEWS = [
    {"text": "A charming little film.", "label": "positive"},
    {"text": "The plot is a mess.", "label": "negative"},
    {"text": "It drags badly.", "label": "negative"},
]


def test_the_standard_suite_finds_examples_that_fool_plain_transformers():
    result = inure.audit(SENTIMENT, REVIEWS, suite="standard")
    assert (result.clean_accuracy, result.robust_accuracy) == (1, 0)
    assert result.summary["attacks"]["invisible"]["accuracy"] == 1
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


def test_the_demo_sample_is_balanced_and_has_no_repeats():
    from inure.api.demo import SAMPLE

    rows = read_dataset(str(SAMPLE), Columns(), "utf-8", None).rows
    assert len({row.texts for row in rows}) == 300
    assert sum(row.label == "spam" for row in rows) == 150
