import csv
import json

import pytest
from toys import write_rows

import inure
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.data.dialogues import untrusted_turns
from inure.data.split import split_for_training

ROW = {
    "persona": ["I knit.", "I hike."],
    "history": ["Hi", "Hello", "How are you?"],
    "response": "Fine",
}
INPUT = ("How are you?", "Fine", "I knit. I hike.", "Hi", "Hello")
SPOKEN = zip(
    ("system", "user", "assistant", "user", "assistant"),
    ("I knit. I hike.", *ROW["history"], "Fine"),
    strict=True,
)
MESSAGES = [{"role": role, "content": content} for role, content in SPOKEN]


def inputs_of(data, **columns):
    return [row.input for row in read_dataset(data, Columns(**columns), "utf-8", None).rows]


@pytest.mark.parametrize(
    "row",
    [
        ROW,
        {"Messages": MESSAGES},
        {"messages": MESSAGES[:-1], "response": "Fine"},
        {"messages": [m | {"content": [{"type": "text", "text": m["content"]}]} for m in MESSAGES]},
        {"conversations": [{"from": m["role"], "value": m["content"]} for m in MESSAGES]},
    ],
)
def test_every_form_of_a_dialogue_gives_the_same_row(row):
    assert inputs_of([row]) == [INPUT]


@pytest.mark.parametrize(
    "write", [json.dumps, repr, lambda cell: repr(cell).replace("', '", "' '")]
)
def test_a_table_holds_lists_as_text(tmp_path, write):
    with (tmp_path / "chat.csv").open("w", newline="") as file:
        cells = [write(ROW["persona"]), write(ROW["history"]), "Fine"]
        csv.writer(file, delimiter=";").writerows(
            [["My chats"], ["Persona", "History", "Response"], cells]
        )
    assert inputs_of(tmp_path / "chat.csv") == [INPUT]


@pytest.mark.parametrize(
    "names", [("source", "target"), ("article", "highlights"), ("text", "summary")]
)
def test_a_source_is_one_turn_even_if_it_looks_like_a_list(names):
    assert inputs_of([dict(zip(names, ("[1, 2]", "b"), strict=True))]) == [("[1, 2]", "b", "")]


def test_a_text_with_a_label_stays_a_classifiers_unless_a_response_is_named():
    rows = [{"text": "a", "target": "b", "reply": "c"}]
    assert inputs_of(rows) == [("a",)]
    assert inputs_of(rows, response="target") == [("a", "b", "")]


def test_rows_without_a_response_or_a_history_are_skipped_and_counted(tmp_path, capfd):
    faulty = [ROW | {"response": " "}, ROW | {"history": []}, {"history": ["Hi"]}]
    data = read_dataset([ROW, *faulty], Columns(), "utf-8", None)
    assert data.skipped == {"no response": 2, "an empty history": 1}
    assert "skipped 1 row with an empty history" in capfd.readouterr().err
    with pytest.raises(inure.InputError, match="2 rows with no response"):
        inputs_of(faulty)
    with pytest.raises(inure.InputError, match="no plain response column"):
        inputs_of([{"history": ["Hi"]}])
    with pytest.raises(inure.InputError, match=r"line 1: .* is no message of a user"):
        inputs_of(write_rows(tmp_path / "chat.jsonl", [{"messages": [{"role": "tool"}]}]))


def test_a_held_out_row_takes_its_whole_dialogue_out_of_training():
    talks = [[f"{talk}.{turn}" for turn in range(6)] for talk in range(10)]
    rows = [{"history": talk[:at], "response": talk[at]} for talk in talks for at in (1, 3, 5)]
    parts = split_for_training(read_dataset(rows, Columns(), "utf-8", None), None, 3, 0)
    training, held = ({row.texts[0].partition(".")[0] for row in part.rows} for part in parts)
    assert (len(training), len(held), training & held) == (7, 3, set())


def test_a_filter_gets_every_turn_but_the_systems_and_the_assistants():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": "d"}]}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "a"}, image, {"text": "b"}]},
        {"role": "assistant", "tool_calls": [{"id": "1"}]},
        {"role": "tool", "tool_call_id": "1", "content": "c"},
        {"role": "user", "content": [result]},
        {"role": "user", "content": " "},
        {"from": "observation", "value": {"pages": ["e"]}},
    ]
    assert untrusted_turns(messages) == untrusted_turns(json.dumps(messages)) == ["a\nb", *"cde"]
