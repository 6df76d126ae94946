"""Files that can be read in two ways: each is read rightly, or refused with its place."""

import inspect
import json
import multiprocessing
import os
import sys
import zipfile
from functools import partial
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from test_reading import contents, delimited, read, saved
from toys import ROWS, count_words, flag_names, named_scores, read_lines, write_rows

import inure
from inure import InputError, processes
from inure.cli import app, main
from inure.data.labels import match_labels, new_classes
from inure.results.run import read_run


def texts_of(data, **options):
    return [line["text"] for line in inure.perturb(data, "typo", **options)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text,channel,verdict\nwin,sms,spam\nhi,email,ham\n", ["win", "hi"]),
        ("Export\n\nmessage,channel,verdict\nhi,email,ham\nwin,sms,spam\n", ["hi", "win"]),
        ("text,channel,verdict\ntext,label,spam\n", ["text"]),
        ("text,channel\nhi,a\nx;sms;spam,b\nbye,c\n", ["hi", "x;sms;spam", "bye"]),
        ("text\nhi\nsms;spam\nbye\n", ["hi", "sms;spam", "bye"]),
        ('text,id\n"a\nmessage,category\nb",1\n', ["a\nmessage,category\nb"]),
        ("Messages\nid,review\n1,hi\n", ["hi"]),
        ("Exported,May\n\nid,review\n1,hi\n", ["hi"]),
        ("Comment,none\ntext,label\nhi,1\n", ["hi"]),
    ],
)
def test_the_first_row_that_serves_is_the_header(tmp_path, content, expected):
    assert texts_of(saved(tmp_path, "a.csv", content)) == expected


@pytest.mark.parametrize("header", ["text,channel,verdict", "v1,v2,v3"])
def test_a_row_of_data_never_stands_in_for_a_header(tmp_path, header):
    path = saved(tmp_path, "a.csv", f"{header}\nwin,sms,spam\nhi,email,ham\n")
    text, _, label = header.split(",")
    with pytest.raises(InputError, match=f"Its columns are '{text}'"):
        read(path)
    assert contents(read(path, text=text, label=label)) == [("win", "spam"), ("hi", "ham")]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


LEGEND = [["category", "comment"], ["positive", "praise"]]


@pytest.mark.parametrize("text", ["text", "wording"])
def test_several_possible_sheets_are_named(tmp_path, text):
    rows = [("great", "positive"), ("awful", "negative")]
    path = workbook(tmp_path / "a#1.xlsx", Legend=LEGEND, Data=[[text, "verdict"], *rows])
    with pytest.raises(InputError, match=r"'Legend', 'Data'.*--sheet"):
        read(path)
    for name in (path, f"{path}#data"):
        assert contents(read(name, text=text, label="verdict")) == rows
    with pytest.raises(InputError, match=r"no sheet 'Rows'\. Its sheets are 'Legend', 'Data'"):
        read(f"{path}#Rows")


def test_every_command_that_reads_a_table_takes_a_sheet(cli, tmp_path, data_file):
    path = workbook(tmp_path / "a.xlsx", Legend=LEGEND, Data=[["text"], ["hello"]])
    (line,) = read_lines(cli("perturb", path, "--edit=typo", "--sheet=Data").out)
    assert line["text"] == "hello"
    assert "is for an .xlsx" in cli("perturb", data_file, "--edit=typo", "--sheet=Data").err
    apps = [app, *(group.typer_instance for group in app.registered_groups)]
    for command in (command for one in apps for command in one.registered_commands):
        names = inspect.signature(command.callback).parameters
        assert "sheet" in names or not {"text", "encoding"} & set(names), command.callback


@pytest.mark.parametrize(
    ("result", "is_calculated", "text"),
    [("", False, "=) win"), ("0", False, "=) win"), ("0", True, "0"), ("7", False, "7")],
)
def test_a_text_that_was_saved_as_a_formula(tmp_path, result, is_calculated, text):
    """openpyxl stores no result, and XlsxWriter stores 0."""
    frame = pd.DataFrame({"text": ["hi", "=) win", "Total"], "label": [0, 1, "=SUM(B2:B3)"]})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine="openpyxl")
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as b,
    ):
        for name in old.namelist():
            content = old.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
            content = content.replace("win</f><v>", f"win</f><v>{result}")
            b.writestr(
                name, content.replace('fullCalcOnLoad="1"', "") if is_calculated else content
            )
    assert contents(read(tmp_path / "b.xlsx")) == [("hi", "0"), (text, "1")]


@given(
    st.lists(st.text('ab"\t\n', min_size=1).filter(str.strip), min_size=1, max_size=4),
    st.booleans(),
)
def test_a_writers_tsv_comes_back_or_its_line_is_named(tmp_path_factory, texts, has_labels):
    rows = [(text, "x")[: 1 + has_labels] for text in texts]
    content = delimited(rows, ("text", "label")[: 1 + has_labels], delimiter="\t")
    try:
        assert texts_of(saved(tmp_path_factory.mktemp("tsv"), "a.tsv", content)) == texts
    except InputError as error:
        assert has_labels and any("\t" in text and "\n" in text for text in texts)
        assert "its quote closes on line" in str(error)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('ok\t1\n"a\tb\nc"\t0\n', "line 3: its quote closes on line 4"),
        ('"a\t1\nshort\nb"\t0\n', "line 2: its quote closes on line 4"),
        ('short\n"a" b\t1\n', "line 3: "),
    ],
)
def test_a_doubtful_tsv_is_refused(tmp_path, body, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, "a.tsv", "text\tlabel\n" + body))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('text\tlabel\n"a, b"\t1\n', ["a, b"]),
        ("id\tmessage\n1\thi\n", ["hi"]),
        ("text,label\nhi,1\n", ["hi"]),
        ("text\nhi\n", ["text", "hi"]),
        ("Message, please\nhi\n", ["Message, please", "hi"]),
        ("hi\nsms\tspam\nbye\n", ["hi", "sms\tspam", "bye"]),
    ],
)
def test_a_txt_file_with_a_header_is_a_table_to_every_command(tmp_path, content, expected):
    assert texts_of(saved(tmp_path, "a.txt", content)) == expected


def test_perturb_passes_on_the_labels_that_audit_would_read():
    (line,) = inure.perturb([{"text": "hi", "category": "ham"}], "typo")
    assert line["label"] == "ham"
    for more in ({"category": "ham", "class": 1}, {"labels": [1, 2]}):
        assert "label" not in next(inure.perturb([{"text": "hi", **more}], "typo"))


class TorchDataset(list):
    """As a `datasets.Dataset` looks after `with_format("torch")`."""

    def __init__(self, names, rows):
        super().__init__(row | {"label": torch.tensor(names.index(row["label"]))} for row in rows)
        self.features = {"text": object(), "label": SimpleNamespace(names=names)}


NUMBERED = TorchDataset(["positive", "negative"], ROWS[:12])


@pytest.mark.parametrize(
    "model",
    [
        named_scores,
        lambda texts: count_words(texts)[:, ::-1],
        lambda texts: [int(row[0] > row[1]) for row in count_words(texts)],
        lambda texts: [max(row, key=row.get) for row in named_scores(texts)],
    ],
)
def test_class_labels_meet_a_model_by_name_or_by_number(model):
    result = inure.audit(model, NUMBERED, attacks="spacing", evade=0)
    assert result.clean_accuracy == 1 and "label_order" not in flag_names(result)
    assert {line["label"] for line in result.results if line["edits"]} <= {"positive"}
    assert result.summary["filter"]["rows"] == sum(row["label"] == "positive" for row in ROWS[:12])


@pytest.mark.parametrize(
    ("classes", "label_map", "expected"),
    [
        (["NEGATIVE", "POSITIVE"], None, [1, 0]),
        (["LABEL_0", "LABEL_1"], None, [0, 1]),
        (["positive", "other"], None, [0, 1]),
        (["bad", "good"], {"0": "good", "negative": "bad"}, [1, 0]),
    ],
)
def test_class_labels_are_kept_in_parquet(tmp_path, classes, label_map, expected):
    features = {"label": {"names": ["positive", "negative"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"text": ["a", "b", "c"], "label": [1, 0, -1]}, metadata=metadata)
    parquet.write_table(table, tmp_path / "a.parquet")
    data = read(tmp_path / "a.parquet")
    assert contents(data) == [("a", "negative"), ("b", "positive")]
    assert new_classes(data, None) == ["positive", "negative"]
    class_of = match_labels(data, classes, label_map).class_of
    assert [class_of["positive"], class_of["negative"]] == expected
    with pytest.raises(InputError, match="'positive' is not among"):
        match_labels(data, ["negative", "other"], None)


def test_a_data_set_on_the_hub_is_pinned(monkeypatch):
    def load_dataset(name, config, split, revision="main"):
        return [" ".join([name, config, split, revision])]

    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(load_dataset=load_dataset))
    assert texts_of("hub:me/rows@v1:en:dev") == ["me/rows en dev v1"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
@pytest.mark.parametrize("line", [2, 3000])
def test_the_line_that_is_not_utf8_is_named(tmp_path, name, line):
    row = "{},1" if name == "a.csv" else '{{"text": "{}", "label": 1}}'
    lines = [row.format("é" if at == line else "hello") for at in range(1, 4000)]
    lines[0] = "text,label" if name == "a.csv" else lines[0]
    with pytest.raises(InputError, match=f"{name}, line {line} is not utf-8 text.*0xe9"):
        read(saved(tmp_path, name, "\r\n".join(lines), "cp1252"))


def test_texts_and_pairs_do_not_mix():
    with pytest.raises(InputError, match=r"row 2: .* mixed"):
        texts_of(["a", ("b", "c")])
    with pytest.raises(InputError, match="do not mix"):
        inure.load(named_scores).predict(["a", ("b", "c")])


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_path_that_is_not_utf8(cli, tmp_path, suffix):
    path, out = (tmp_path / os.fsdecode(name) for name in (b"caf\xe9." + suffix.encode(), b"\xe9"))
    write_rows(path, ROWS[:4])
    if suffix == "parquet":
        path.write_bytes(pd.DataFrame(ROWS[:4]).to_parquet())
    for _ in range(2):
        result = cli(
            "audit", "toys:named_scores", path, "--attack=spacing", "--resume", "--out", out
        )
        assert result.status == 0
    assert json.loads((out / "summary.json").read_text("utf-8"))["rows"] == 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(("gate", "status"), [(None, 0), (0, 0), (1, 1)])
def test_a_closed_pipe_changes_no_status_and_ends_a_stream(tmp_path, data_file, gate, status):
    audit = ["audit", "toys:named_scores", data_file, "--rows=12", "--attack=spacing"]
    audit += [f"--out={tmp_path}", f"--fail-under={gate}"]

    def run():
        (unread, output), (source, feed) = os.pipe(), os.pipe()
        os.close(unread)
        os.write(feed, b"hello there\n" * 2000)  # It stays open, as an endless input would.
        sys.argv = ["inure", *map(str, ["perturb", "-", "--edit=typo"] if gate is None else audit)]
        sys.stdin, sys.stdout = os.fdopen(source), os.fdopen(output, "w", closefd=False)
        sys.stderr = sys.stdout
        main()

    process = multiprocessing.get_context("fork").Process(target=run, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == status


def test_a_line_that_is_stored_twice_counts_once(tmp_path):
    run = partial(inure.audit, named_scores, ROWS[:4], attacks="spacing", out=tmp_path, resume=True)
    whole, log = run(), tmp_path / "results.jsonl"
    log.write_text(log.read_text() + log.read_text().splitlines(keepends=True)[0])
    assert read_run(tmp_path).summary.rows == len(read_run(tmp_path).results) == 4
    (tmp_path / "summary.json").unlink()
    assert run().summary == whole.summary


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"RANK": "1", "WORLD_SIZE": "2"}, (0, 1)),
        ({"RANK": "captain", "WORLD_SIZE": "2", "MASTER_ADDR": "a", "MASTER_PORT": "1"}, (0, 1)),
        ({"RANK": "1", "WORLD_SIZE": "2", "MASTER_ADDR": "a", "MASTER_PORT": "1"}, (1, 2)),
    ],
)
def test_only_a_launchers_variables_make_several_processes(monkeypatch, variables, expected):
    monkeypatch.setattr(os, "environ", variables)
    assert (processes.rank(), processes.count()) == expected


def test_the_list_keeps_names_apart_from_descriptions(cli):
    first_words = {line.split()[0] for line in cli("list").out.splitlines()}
    assert first_words >= {name for names in inure.list().values() for name in names}
