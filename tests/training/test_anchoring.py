"""Holding a fine-tuned model to its own clean answers."""

import json
import math
from random import Random

import numpy as np
import pytest
import torch
from toys import DIALOGUES, ROWS, save_tiny_writer
from training_tools import build, gradient, harden, items

import inure
from inure.models.loading import load_classifier, load_reply_model, trainable_copy
from inure.models.replies.model import top_k_cross_entropy
from inure.models.replies.prompts import ReplySettings
from inure.training.anchoring import Anchor, class_targets
from inure.training.base import Batch


def anchored(start, item, share=1.0):
    item = {"contexts": [()] * len(item["texts"])} | item
    return Batch.of(Anchor(start, share).added_to([item])[0], torch.device("cpu"), Random(0))


def recorded_anchor(result):
    return json.loads((result.folder / "setup.json").read_text())["settings"].get("anchor")


def test_targets_against_worked_cases():
    logits = np.log([[1, 4], [1, 4]])
    assert class_targets(logits, np.array([1, 0]), 0.5) == pytest.approx(
        np.array([[0.1, 0.9], [1, 0]])
    )
    # Of a multi-label head, the first label is right, the second wrong and the third unknown.
    found = class_targets(np.log([[4, 4, 0.25, 9]]), np.array([[1, 0, -1]]), 0.5)
    assert found == pytest.approx(np.array([[0.9, 0, 0.2]]))


def test_unlisted_tokens_share_what_is_left():
    logits = torch.tensor([[0.1, 0.2, 0.3, 0.4]]).log()
    found = top_k_cross_entropy(logits, torch.tensor([[3, 0]]), torch.tensor([[0.5, 0.2]]))
    expected = -0.5 * math.log(0.4) - 0.2 * math.log(0.1) - 0.3 * math.log(0.5)
    assert found.item() == pytest.approx(expected)


def test_only_attacked_copies_move_an_anchored_classifier(classifier):
    start = load_classifier(classifier, None, "cpu")
    rows = anchored(start, items()[0])
    plain, augment = (build(name, trainable_copy(start)) for name in ("plain", "augment"))
    plain.model.train()
    assert gradient(plain).norm() > 100 * gradient(plain, rows).norm()
    assert gradient(augment, rows).norm() > gradient(plain).norm()


@pytest.mark.parametrize("family", ["t5", "gpt2"])
def test_a_reply_model_is_at_rest_on_its_own_replies(tmp_path, family):
    settings = ReplySettings(max_reply_tokens=6)
    start = load_reply_model(save_tiny_writer(tmp_path, family), None, "cpu", settings)
    texts, contexts = [("a great movie",), ("awful",)], [("it is", "", "what"), ("boring", "")]
    item = {"texts": texts, "contexts": contexts, "labels": [0, 0]}
    rows, method = anchored(start, item), build("plain", trainable_copy(start))
    inputs = [own + context for own, context in zip(texts, contexts, strict=True)]
    assert [context[0] for context in rows.contexts] == start.replies(start.encode(inputs))
    sharpened = gradient(method, anchored(start, item, 0.5)).norm()
    assert gradient(method, rows).norm() < 1e-3 * sharpened


@pytest.mark.parametrize(
    ("method", "settings", "expected"),
    [
        ("augment+freelb", {}, 1),
        ("augment", {"anchor": 0}, None),
        ("plain", {}, None),
        ("augment+flooding", {}, None),
        ("ungat", {"paper": True}, None),
    ],
)
def test_the_default_anchors_only_what_attacks_a_fine_tuned_model(
    tmp_path, classifier, encoder, method, settings, expected
):
    settings = (
        settings | {"epochs": 1} | ({"ungat.generator": encoder} if "ungat" in method else {})
    )
    result = harden(classifier, tmp_path, method, ROWS[:18], settings, eval_rows=2, max_queries=1)
    assert recorded_anchor(result) == expected


def test_an_anchored_model_still_learns_what_it_got_wrong(tmp_path, classifier):
    rows = [row | {"label": "positive"} if "awful" in row["text"] else row for row in ROWS]
    result = harden(classifier, tmp_path, "augment", rows, max_queries=1)
    assert recorded_anchor(result) == 1
    assert result.before.clean_accuracy < 0.95 < result.after.clean_accuracy


def test_a_bare_encoder_has_no_answers_to_keep(tmp_path, encoder):
    with pytest.raises(inure.InputError, match="Fine-tune it first"):
        harden(encoder, tmp_path / "out", "augment", settings={"anchor": 1})
    assert not (tmp_path / "out").exists()


def test_an_anchored_reply_model_is_its_own_before(tmp_path, encoder):
    settings = {"encoder": encoder, "masked_lm": encoder, "max_reply_tokens": 4}
    settings |= {"anchor": 1, "epochs": 1, "max_words": 1}
    start, out = save_tiny_writer(tmp_path / "bart", "bart"), tmp_path / "out"
    result = harden(start, out, "augment", DIALOGUES[:12], settings, "dgslow", eval_rows=2)
    assert recorded_anchor(result) == 1 and not (out / "baseline").exists()
