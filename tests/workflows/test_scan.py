"""What a scan counts, and how it behaves in a pipe."""

import io
import os
import sys

import pytest
from toys import read_lines, write_rows

import inure
from inure.cli.output import print_lines
from inure.cli.pipes import outlasting_its_reader


def keywords(texts):
    if "boom" in texts:
        raise ValueError("no answer")
    return ["abuse" if "idiot" in text.split() else "fine" for text in texts]


def page_of(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def test_only_examined_rows_are_counted(cli, tmp_path):
    records = [{"text": "you 1d10t"}, {"id": 2}, {"text": "boom"}, {"text": "hi"}, {"text": None}]
    command = ["scan", "test_scan:keywords", write_rows(tmp_path / "log.jsonl", records)]
    run = cli(*command, "--evade=abuse", "--out", tmp_path / "out")
    assert [line["row"] for line in read_lines(run.out)] == [0]
    gaps = "Not examined: 2 that had no text, 1 that made the model fail."
    assert f"Examined 2 rows. {gaps}" in run.err
    assert "1 row of 2" in page_of(tmp_path / "out") and gaps in page_of(tmp_path / "out")
    again = cli(*command, "--out", tmp_path / "out")
    assert (again.status, "--resume" in again.err) == (2, False)


def test_a_scan_that_examined_nothing_fails():
    with pytest.raises(inure.InputError, match="No row of the data was examined"):
        list(inure.scan(keywords, ["boom", ""]))


def test_a_stored_scan_outlasts_its_reader(tmp_path, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", outlasting_its_reader(pipe))
        found = inure.scan(keywords, ["you 1d10t"] * 3, evade="abuse", out=tmp_path)
        print_lines(found, are_stored=True)
    assert "3 rows of 3" in page_of(tmp_path) and "stopped" not in page_of(tmp_path)


class LiveLog(io.RawIOBase):
    """One burst has come. To wait for more is to be interrupted."""

    def __init__(self, burst):
        self.burst = burst

    def readable(self):
        return True

    def readinto(self, buffer):
        if not (size := len(self.burst)):
            raise KeyboardInterrupt
        buffer[:size], self.burst = self.burst, b""
        return size


@pytest.mark.parametrize(
    "burst",
    [b"hello\nyou 1d10t\nhalf a li", b'{"id": 1}\n{ "text": "you 1d10t"}\n\n'],
)
def test_a_live_log_is_answered_at_once_and_reported_when_stopped(
    burst, tmp_path, monkeypatch, capfd
):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(LiveLog(burst))))
    found = inure.scan(keywords, "-", evade="abuse", out=tmp_path)
    assert next(found)["row"] == 1
    with pytest.raises(KeyboardInterrupt):
        next(found)
    assert "stopped before the end" in page_of(tmp_path)
    assert "--resume" not in capfd.readouterr().err
