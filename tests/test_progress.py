"""No long wait is silent, and one for a file comes with an estimate."""

import gzip
import re
import threading
from random import Random

import pytest
from toys import write_rows

import inure
from inure import progress
from inure.data.lines import rough_line_count


@pytest.fixture
def notes(monkeypatch):
    """Every row counts as a long wait."""
    found = []
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", 0)
    monkeypatch.setattr(progress, "note", found.append)
    return found


def keywords(texts):
    return ["spam" if "prize" in text else "ham" for text in texts]


@pytest.mark.parametrize(
    ("task", "call"),
    [
        ("Predicting", lambda data, **options: inure.predict(keywords, data, **options)),
        ("Scanning", lambda data, **options: inure.scan(keywords, data, **options)),
        ("Disguising", lambda data, **options: inure.perturb(data, "typo", **options)),
        ("Restoring", inure.restore),
    ],
)
def test_a_stream_counts_its_rows_against_an_estimate(task, call, notes, tmp_path):
    texts = ["see you soon"] * 5
    file = write_rows(tmp_path / "log.jsonl", [{"text": text} for text in texts])
    for data, options, total in ((file, {}, 5), (texts, {}, 5), (file, {"rows": 3}, 3)):
        notes.clear()
        list(call(data, **options))
        assert re.fullmatch(rf"{task}: 2 of about {total}, 0:00:\d\d left", notes[1])
    list(call(iter(texts)))
    assert notes[-1] == f"{task}: 5"


def test_a_short_stream_says_nothing(capfd):
    list(inure.predict(keywords, ["a prize", "hello"]))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["log.txt", "log.txt.gz"])
def test_a_large_files_lines_are_estimated_from_its_start(name, tmp_path):
    rng = Random(0)
    content = "".join(
        f"{rng.randbytes(rng.randrange(300)).hex()}\n" for _ in range(30_000)
    ).encode()
    (tmp_path / name).write_bytes(gzip.compress(content, 1) if name.endswith("gz") else content)
    assert rough_line_count(tmp_path / name, name) == pytest.approx(30_000, rel=0.1)


def test_a_step_that_cannot_be_counted_shows_that_it_lives(monkeypatch):
    found, noted = [], threading.Event()
    monkeypatch.setattr(progress, "_LONGEST_SILENCE", 0.01)
    monkeypatch.setattr(progress, "note", lambda line: (found.append(line), noted.set()))

    def slow(texts):
        assert noted.wait(30)
        return keywords(texts)

    rows = [{"text": "a prize", "label": "spam"}, {"text": "hello", "label": "ham"}]
    inure.audit(slow, rows, attacks="leetspeak")
    assert found[0].startswith("Still auditing, after 0:00:")
