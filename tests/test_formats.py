"""What a release has stored must open whole in every later one."""

import json
import shutil
from pathlib import Path

import pytest

import inure
from inure.reading.restorer import Restorer

FORMAT_1 = Path(__file__).parent / "formats" / "1"
FORMAT_2 = FORMAT_1.with_name("2")


@pytest.mark.parametrize(
    ("folder", "file"),
    [
        ("model", "predictions.json"),
        ("chinese", "chinese-predictions.json"),
        ("cvgi", "cvgi-predictions.json"),
    ],
)
def test_a_format_1_model_predicts_as_it_did(folder, file):
    expected = json.loads((FORMAT_1 / file).read_text(encoding="utf-8"))
    found = inure.load(FORMAT_1 / folder).predict([line["text"] for line in expected])
    assert found == [line | {"score": pytest.approx(line["score"], abs=1e-4)} for line in expected]


@pytest.mark.parametrize("number", ["4", "5"])
def test_a_later_cvgi_model_mixes_its_candidates_as_it_did(number):
    """Format 5 adds the task's words."""
    folder = FORMAT_1.with_name(number)
    expected = json.loads((folder / "cvgi-predictions.json").read_text(encoding="utf-8"))
    found = inure.load(folder / "cvgi").predict([line["text"] for line in expected])
    assert found == [line | {"score": pytest.approx(line["score"], abs=1e-4)} for line in expected]


def test_a_format_1_graph_keeps_its_edges():
    edges = inure.graph.show("彩", graph=FORMAT_1 / "graph.json")["彩"]["written_as"]
    assert {"written": "鼠", "meant": "彩", "type": "learnt", "weight": 0.5} in edges


@pytest.mark.parametrize("folder", ["chinese", "cvgi", "pretrained"])
def test_a_format_1_folder_restores_with_its_own_graph(folder):
    # Only the stored graph knows this swap.
    assert next(inure.restore(["电影很精鼠"], model=FORMAT_1 / folder))["restored"] == "电影很精彩"


def test_a_format_1_run_is_reported(tmp_path):
    page = inure.report(FORMAT_1 / "run", out=tmp_path / "page.html").read_text(encoding="utf-8")
    assert "right on 100% of 4 clean rows" in page
    assert "<del>" in page


def test_a_run_of_a_suite_that_is_gone_is_reported_and_rescored(tmp_path):
    run = FORMAT_1 / "first-suite"
    page = inure.report(run, out=tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Suite quick, version 1." in page and "catches 100% of 2 rows" in page
    assert "--suite quick " in page and "quick@1" not in page  # Its next steps can still be run.
    lines = map(json.loads, (run / "results.jsonl").read_text(encoding="utf-8").splitlines())
    broken = [line["id"] for line in lines if line["outcome"] == "broken" and line["row"] == 0]
    rescored = inure.rescore(run, reject=broken, out=tmp_path / "rescored")
    assert rescored.summary["rescoring"]["robust_recall_at_most"] == 0.5


def test_a_run_under_earlier_rules_is_not_continued_under_todays(tmp_path):
    run = shutil.copytree(FORMAT_1 / "first-suite", tmp_path / "run")
    stored = {path.name: path.read_bytes() for path in run.iterdir()}
    rows = [{"text": "a prize", "label": "spam"}, {"text": "hello", "label": "ham"}]
    with pytest.raises(inure.InputError, match=r"rules.* differed.*the same release"):
        inure.audit(lambda texts: ["spam"] * len(texts), rows, out=run, resume=True)
    assert {name: (run / name).read_bytes() for name in stored} == stored


@pytest.mark.parametrize(
    "file", ["run/summary.json", "model/inure.json", "model/restorer.json", "cvgi/cvgi/graph.json"]
)
def test_a_newer_format_is_refused(tmp_path, file):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text('{"format": 99}')
    with pytest.raises(inure.InputError, match=r"format 99.*Upgrade"):
        inure.report(tmp_path / "run", out=tmp_path / "page.html")
        inure.load(tmp_path / "model")
        inure.load(tmp_path / "cvgi")


def test_format_2_models_answer_as_they_did():
    texts = ["a great movie", "the music was awful"]
    prompted = inure.load(FORMAT_2 / "mvp")
    assert [one["label"] for one in prompted.predict(texts)] == ["positive", "negative"]
    assert (prompted(texts) != prompted(texts)).any()  # AdvFooler's noise
    replies = [one["reply"] for one in inure.load(FORMAT_2 / "replies").predict(texts)]
    assert replies == ["what a lovely story", "it is boring"]
    copies = inure.perturb(texts, generator=FORMAT_2 / "generator")
    assert next(copies)["adversarial"] == "a grat movie"


def test_a_format_2_restorer_doubts_names(tmp_path):
    shutil.copytree(FORMAT_1 / "model", tmp_path, dirs_exist_ok=True)
    shutil.copy(FORMAT_2 / "restorer.json", tmp_path)
    learnt = Restorer.load(tmp_path).learnt
    assert learnt.doubts_names and learnt.words == {"a": 50, "wonderful": 50, "film": 50}
    (line,) = inure.restore(["a Wnderful film"], model=tmp_path)
    assert line["restored"] == "a Wonderful film"


def test_a_format_2_run_is_reported(tmp_path):
    page = inure.report(FORMAT_2 / "run", out=tmp_path / "page.html").read_text(encoding="utf-8")
    assert "random (control)" in page and "3 rows" in page


def test_a_format_1_study_keeps_its_finished_cells(tmp_path):
    shutil.copytree(FORMAT_2 / "study", tmp_path, dirs_exist_ok=True)
    records = inure.study(tmp_path / "study.toml", out=tmp_path / "out").records
    assert [(one["measure"], one["mean"]) for one in records][2] == ("all", 0.75)
    # A cell counted by today's rules could not be compared with it.
    design = (tmp_path / "study.toml").read_text()
    (tmp_path / "study.toml").write_text(f"seeds = [0, 1]\n{design}")
    with pytest.raises(inure.InputError, match="its rules differed"):
        inure.study(tmp_path / "study.toml", out=tmp_path / "out")
