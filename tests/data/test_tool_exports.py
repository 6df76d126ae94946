"""Files as doccano, Telegram and a shell hand them over."""

import json
import os

import pytest
from toys import write_rows

from inure import InputError
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.data.rows import every_row

LISTED = [{"text": "hi", "label": ["ham"]}, {"text": "new", "label": []}]


def test_a_list_of_one_label_is_that_label(tmp_path):
    data = read_dataset(write_rows(tmp_path / "all.jsonl", LISTED), Columns(), "utf-8", None)
    assert ([row.label for row in data.rows], data.skipped) == (["ham"], {"no label": 1})


def test_a_list_of_several_is_for_a_multi_label_model():
    rows = [*LISTED, {"text": "win, idiot", "label": ["Spam", "abuse"]}]
    with pytest.raises(InputError, match=r"row 3.*--labels"):
        read_dataset(rows, Columns(), "utf-8", None)
    data = read_dataset(rows, Columns(labels=("spam", "abuse")), "utf-8", None)
    assert [row.marks for row in data.rows] == [(False, False), (False, False), (True, True)]


def test_a_formatted_message_is_its_runs_joined(tmp_path):
    runs = ["Win ", {"type": "bold", "text": "cash"}, " at ", {"type": "link", "text": "a.test"}]
    messages = [
        {"id": 1, "type": "service", "text": ""},
        {"id": 2, "type": "message", "text": runs},
    ]
    (path := tmp_path / "result.json").write_text(json.dumps({"name": "a", "messages": messages}))
    found = [row.texts for row in every_row(path, Columns(), "utf-8", None)]
    assert found == [("",), ("Win cash at a.test",)]


def test_a_pipe_is_refused_before_it_loses_rows(tmp_path):
    os.mkfifo(pipe := tmp_path / "log.csv")
    with pytest.raises(InputError, match="standard input"):
        every_row(pipe, Columns(), "utf-8", None)
