"""Exported folders answer as their sources do, without torch."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from toys import ROWS, named_scores, save_tiny

import inure

ROOT = Path(__file__).parents[2]
FORMATS = ROOT / "tests" / "formats"
TEXTS = ["a gr3at movie", "the music was awful", "", "电影很精鼠", "a lovely story " * 900]
PAIRS = [("a great movie", "the music was awful " * 40), ("a", "")]
BRIEF = {"attacks": "leetspeak", "max_queries": 10, "eval_rows": 10}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, classifier):
    out, few = tmp_path_factory.mktemp("guarded"), {"words": 100}
    return inure.guard(classifier, ROWS, evade="negative", out=out, settings=few, **BRIEF).folder


def without(folder, part, copy):
    manifest = json.loads((shutil.copytree(folder, copy) / "inure.json").read_bytes())
    del manifest[part]
    (copy / "inure.json").write_text(json.dumps(manifest))
    return copy


@pytest.mark.parametrize("kind", ["english", "chinese", "mvp", "roberta", "gpt2"])
def test_an_export_scores_as_its_source_does(kind, tmp_path):
    source = {"english": FORMATS / "1/model", "chinese": FORMATS / "1/chinese"}.get(kind)
    if kind == "mvp":
        source = without(FORMATS / "2/mvp", "noise", tmp_path / "source")
    elif not source:
        options = {"problem_type": "multi_label_classification", "initializer_range": 0.5}
        source = save_tiny(
            tmp_path / "source", kind, "AutoModelForSequenceClassification", **options
        )
    result = inure.export(source, out=tmp_path / "out")
    before, after = inure.load(source), inure.load(result)
    assert after.labels == before.labels
    for inputs in (TEXTS, PAIRS):
        assert after(inputs) == pytest.approx(before(inputs), abs=1e-4)
    for texts in (TEXTS[-1:], PAIRS[0]):
        assert after._victim.visible(texts) == before._victim.visible(texts)
    if kind == "chinese":  # Only the stored graph knows this swap.
        assert next(inure.restore(["电影很精鼠"], model=result))["restored"] == "电影很精彩"


def test_an_exported_guard_holds_its_model(guarded, tmp_path):
    moved = inure.export(guarded, out=tmp_path / "out").folder.rename(tmp_path / "moved")
    expected = inure.load(guarded).predict(TEXTS)
    assert inure.load(moved).predict(TEXTS) == [
        line | {"score": pytest.approx(line["score"], abs=1e-4)} for line in expected
    ]


@pytest.mark.parametrize("is_guarded", [True, False])
def test_int8_keeps_the_false_positives(guarded, classifier, tmp_path, monkeypatch, is_guarded):
    """Here int8 is made to raise every score, which the threshold must follow."""
    from inure.runtime.onnx.classifier import OnnxClassifier

    exact = OnnxClassifier.logits
    monkeypatch.setattr(
        OnnxClassifier,
        "logits",
        lambda own, *a: exact(own, *a) + np.array([9 * own._record.is_quantized, 0]),
    )
    source = guarded if is_guarded else inure.load(classifier, evade="negative", threshold=0.6)
    result = inure.export(source, out=tmp_path, quantize=True, data=ROWS, **BRIEF)
    assert result.after.clean_accuracy == result.before.clean_accuracy == 1
    assert result.after.summary["setup"]["model"] != result.before.summary["setup"]["model"]
    model = inure.load(tmp_path)
    assert [one["label"] for one in model.predict(TEXTS[:2])][1] == "negative"
    assert model.predict("a great movie")[0]["label"] == "positive"
    assert (model(TEXTS)[:1] == model(TEXTS[:1])).all()  # Its batch does not move a score.


def test_int8_without_data_uses_the_audited_rows(hardened, cli, tmp_path):
    run = cli(
        "export", hardened.folder, "--out", tmp_path, "--quantize", "--attack", "spacing", "--json"
    )
    assert json.loads(run.out)["after"]["rows"] == pytest.approx(
        hardened.after.summary["rows"] / 2, abs=1
    )
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (FORMATS / "1/cvgi", "CVGI's spans"),
        (FORMATS / "2/replies", "reply model"),
        (FORMATS / "2/mvp", "AdvFooler"),
        (FORMATS / "3/exported", "exported already"),
        (named_scores, "no transformers classifier"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(source, cause, tmp_path):
    with pytest.raises(inure.InputError, match=cause):
        inure.export(source, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_export_that_scores_otherwise_leaves_nothing(classifier, tmp_path, monkeypatch):
    from inure.runtime.onnx.session import Session

    exact = Session.run
    monkeypatch.setattr(Session, "run", lambda *given: 0.9 * exact(*given))
    with pytest.raises(inure.InputError, match="otherwise than torch"):
        inure.export(classifier, out=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} <= {".lock"}


@pytest.mark.parametrize(
    "file", ["restorer.json", "model/export.json", "model/model.onnx", "model/tokenizer.json"]
)
def test_a_damaged_export_is_refused(file, tmp_path):
    shutil.copytree(FORMATS / "3/exported", tmp_path, dirs_exist_ok=True)
    (tmp_path / file).unlink()
    with pytest.raises(inure.InputError, match=Path(file).name):
        inure.load(tmp_path)


WITHOUT_TORCH = """
import json, os, sys
os.environ["OMP_NUM_THREADS"] = "2"
sys.modules |= dict.fromkeys(["torch", "transformers", "scipy", "pyarrow", "nltk", "onnx"])
import inure, pytest
folder, texts = sys.argv[1], json.loads(sys.argv[2])
model = inure.load(folder)
if not os.fork():  # A child must be able to end as any program does.
    import signal; signal.alarm(60)
    print(json.dumps(model.predict(texts)))
    sys.exit()
assert os.wait()[1] == 0
inure.guard, inure.audit, inure.scan, inure.serve, inure.restore
rows = [{"text": "a great movie", "label": "positive"}]
for needs_more in (
    lambda: inure.harden,
    lambda: inure.load(folder + "/.."),
    lambda: inure.audit(folder, rows, attacks="textfooler"),
):
    with pytest.raises(inure.InputError, match="pip install inure"):
        needs_more()
"""


def test_a_stored_export_answers_as_it_did_and_without_torch():
    expected = json.loads((FORMATS / "3/exported-predictions.json").read_bytes())
    texts = json.dumps([line["text"] for line in expected])
    command = [sys.executable, "-c", WITHOUT_TORCH, FORMATS / "3/exported", texts]
    found = json.loads(subprocess.check_output(command))
    assert [line["label"] for line in found] == [line["label"] for line in expected]
    # The guard gives its own scores to what it flags, and leaves the model's to the others.
    assert found[0]["score"] == pytest.approx(expected[0]["score"], abs=1e-4)


def test_the_runtime_asks_for_the_same_versions_as_inure():
    full, small = (
        set(tomllib.loads((ROOT / name / "pyproject.toml").read_text())["project"]["dependencies"])
        for name in (".", "runtime")
    )
    assert small < full


def test_a_killed_export_does_not_block_its_folder(classifier, tmp_path):
    (left := tmp_path / ".saving").mkdir()
    (left / "half.onnx").write_bytes(b"half")
    inure.export(classifier, out=tmp_path)
    assert inure.load(tmp_path).predict("a great movie")[0]["label"] == "positive"
    assert not list(tmp_path.rglob("half.onnx"))
