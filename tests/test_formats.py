"""What a release has stored must open whole in every later one."""

import json
import shutil
from pathlib import Path

import pytest

import inure

FORMAT_1 = Path(__file__).parent / "formats" / "1"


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
