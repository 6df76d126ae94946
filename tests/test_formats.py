"""What a release has stored must open whole in every later one."""

import json
import shutil
from pathlib import Path

import pytest

import inure

FORMAT_1 = Path(__file__).parent / "formats" / "1"


def test_a_format_1_model_predicts_as_it_did():
    expected = json.loads((FORMAT_1 / "predictions.json").read_text(encoding="utf-8"))
    found = inure.load(FORMAT_1 / "model").predict([line["text"] for line in expected])
    assert found == [line | {"score": pytest.approx(line["score"], abs=1e-4)} for line in expected]


def test_a_format_1_run_is_reported(tmp_path):
    page = inure.report(FORMAT_1 / "run", out=tmp_path / "page.html").read_text(encoding="utf-8")
    assert "right on 100% of 4 clean rows" in page
    assert "<del>" in page


@pytest.mark.parametrize("file", ["run/summary.json", "model/inure.json", "model/restorer.json"])
def test_a_newer_format_is_refused(tmp_path, file):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_text('{"format": 99}')
    with pytest.raises(inure.InputError, match=r"format 99.*Upgrade"):
        inure.report(tmp_path / "run", out=tmp_path / "page.html")
        inure.load(tmp_path / "model")
