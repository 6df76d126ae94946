"""What a release has stored must open whole in every later one."""

import json
import shutil
from pathlib import Path

import pytest

import inure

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


def test_a_format_4_model_mixes_its_candidates_as_it_did():
    folder = FORMAT_1.with_name("4")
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
    (line,) = inure.restore(["a Pnderful film"], model=tmp_path)
    assert line["restored"] == "a wonderful film"


def test_a_format_2_run_is_reported(tmp_path):
    page = inure.report(FORMAT_2 / "run", out=tmp_path / "page.html").read_text(encoding="utf-8")
    assert "random (control)" in page and "3 rows" in page


def test_a_format_1_study_keeps_its_finished_cells(tmp_path):
    shutil.copytree(FORMAT_2 / "study", tmp_path, dirs_exist_ok=True)
    records = inure.study(tmp_path / "study.toml", out=tmp_path / "out").records
    assert [(one["measure"], one["mean"]) for one in records][2] == ("all", 0.75)
