"""A head with one output, as cross-encoders have."""

import numpy as np
import pytest
import torch
import transformers
from toys import ROWS

import inure
from inure.data.dataset import Dataset
from inure.data.labels import match_labels
from inure.data.rows import Row

TEXTS = [row["text"] for row in ROWS[:40]]


@pytest.fixture(scope="module")
def one_logit(classifier, tmp_path_factory):
    """The difference of a trained head's two logits, so high for a positive text."""
    folder = tmp_path_factory.mktemp("one-logit")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(classifier)
    head = model.classifier
    head.weight, head.bias = (torch.nn.Parameter(one.diff(dim=0)) for one in head.parameters())
    model.config.id2label, model.config.label2id = {0: "LABEL_0"}, {"LABEL_0": 0}
    model.config.problem_type = None
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(classifier).save_pretrained(folder)
    return folder


def test_its_score_is_the_pipelines_also_when_exported(one_logit, tmp_path):
    theirs = transformers.pipeline("text-classification", str(one_logit))(TEXTS)
    for folder in (one_logit, inure.export(one_logit, out=tmp_path).folder):
        assert np.allclose(inure.load(folder)(TEXTS)[:, 1], [o["score"] for o in theirs], atol=1e-4)


def test_it_is_audited_and_a_wrong_guess_is_stopped(one_logit):
    assert inure.audit(one_logit, ROWS[:40], attacks="spacing", max_queries=4).clean_accuracy == 1
    with pytest.raises(inure.InputError, match="--label-map positive=LABEL_0"):
        inure.audit(one_logit, ROWS[:40], attacks="spacing", evade="negative")


@pytest.mark.parametrize(
    ("labels", "name", "evade", "scored"),
    [
        ("ham spam", "LABEL_0", None, "spam"),
        ("fraud legit", "LABEL_0", "fraud", "fraud"),
        ("entailment not_entailment", "LABEL_0", None, "entailment"),
        ("abuse fine", "abuse", None, "abuse"),
        ("0 1", "LABEL_0", None, "1"),
        ("ham news spam", "LABEL_0", "spam", "spam"),
    ],
)
def test_which_label_the_score_is_for(labels, name, evade, scored):
    data = Dataset("rows", [Row(0, ("a",), label) for label in labels.split()])
    found = match_labels(data, [f"not_{name}", name], None, evade).class_of
    assert found == {label: int(label == scored) for label in labels.split()}
