import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from inure import InputError
from inure.data import limits
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.data.labels import match_labels
from inure.data.rows import stream_rows
from inure.data.split import split_for_training

EXPECTED = [("Fine, thanks", "ham"), ("NA", "spam"), ("007", "ham"), ('say "win"\nnow; é', "spam")]
RECORDS = [{"text": text, "label": label} for text, label in EXPECTED]


def read(data, encoding="utf-8", rows=None, label_map=None, **columns):
    return read_dataset(data, Columns(**columns), encoding, rows, label_map)


def contents(dataset):
    return [(*row.texts, row.label) for row in dataset.rows]


def delimited(rows, header=("text", "label"), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return stream.getvalue()


def saved(folder, name, content, encoding="utf-8"):
    data = content.encode(encoding)
    (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder / name


FILES = {
    "plain.csv": delimited(EXPECTED),
    "semicolons.csv": delimited(EXPECTED, delimiter=";"),
    "tabs.tsv": delimited(EXPECTED, delimiter="\t"),
    "tabs.txt": delimited(EXPECTED, delimiter="\t"),
    "packed.csv.gz": delimited(EXPECTED),
    "WINDOWS.CSV": "\ufeff" + delimited(EXPECTED).replace("\n", "\r\n"),
    "titled.csv": "Messages, May\n\nText\n" + delimited(EXPECTED, delimiter=";"),
    "gaps.csv": delimited([(), *[(*row, "") for row in EXPECTED], ("", "")], ("text", "label", "")),
    "header-case.csv": delimited(EXPECTED, (" Message ", "CLASS")),
    "joined.csv": delimited(EXPECTED[:2]) + delimited(EXPECTED[2:]),
    "spaces.csv": 'label, text\nham, "Fine, thanks"\nspam, NA\nham, 007\n'
    'spam, "say ""win""\nnow; é"\n',
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "list.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "columns.json": pd.DataFrame(RECORDS).to_json(),
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(tmp_path, name):
    dataset = read(saved(tmp_path, name, FILES[name]))
    assert contents(dataset) == EXPECTED
    assert [row.index for row in dataset.rows] == [0, 1, 2, 3]


def test_workbook_parquet_and_objects(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("rows")
    for row in [["Title"], [], ["Text", "Label"], *EXPECTED]:
        sheet.append(row)
    book.save(tmp_path / "rows.xlsx")
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "rows.parquet")
    for data in (tmp_path / "rows.xlsx", tmp_path / "rows.parquet", pd.DataFrame(RECORDS), RECORDS):
        assert contents(read(data)) == EXPECTED


@given(
    st.lists(st.text("ab \"',;\t\né", min_size=1).filter(str.strip), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_saves_comes_back(tmp_path_factory, texts, separator):
    # With tabs and line breaks in one cell, a quoted TSV can be a valid unquoted one as well.
    assume(separator != "\t" or not any("\t" in text and "\n" in text for text in texts))
    rows = [(text, "x") for text in texts]
    path = saved(tmp_path_factory.mktemp("csv"), "rows.csv", delimited(rows, delimiter=separator))
    assert contents(read(path)) == rows


@pytest.mark.parametrize("ending", ['it"', "it"])
def test_glue_quotes_are_plain_characters(tmp_path, ending):
    content = (
        f'index\tquestion\tsentence\tlabel\n1\tWho?\t"Nobody\t0\n2\tWhat?\tThat is {ending}\t1\n'
    )
    assert contents(read(saved(tmp_path, "qnli.tsv", content))) == [
        ("Who?", '"Nobody', "0"),
        ("What?", f"That is {ending}", "1"),
    ]


def test_labels_get_one_spelling_and_unusable_rows_are_counted():
    labels = [1, "1.0", " 1 ", 0.0, "Spam.", "spam ", "spam", True, "TRUE", -1, None, float("nan")]
    dataset = read(
        [{"text": "a", "label": label} for label in labels] + [{"text": " ", "label": 1}]
    )
    assert [row.label for row in dataset.rows] == [*"1110", *["spam"] * 3, "true", "true"]
    assert dataset.skipped == {"no label": 3, "empty text": 1}


def test_minus_one_is_a_class_beside_one_or_when_mapped():
    rows = [{"text": "a", "label": label} for label in (-1, 1, 0)]
    assert read(rows[:2]).labels == ["-1", "1"]
    assert read(rows, label_map={"-1": "negative"}).labels == ["-1", "0", "1"]


def test_missing_numbers_and_a_total_are_no_classes():
    labels = ["1.000000000000000000e+00", "0", "NaN", "#DIV/0!", "NA", "1E+00"]
    rows = [{"text": "a", "label": label} for label in labels] + [{"text": "Total", "label": 2}]
    dataset = read(rows)
    assert [row.label for row in dataset.rows] == ["1", "0", "1"]
    assert dataset.skipped == {"no label": 3, "a total": 1}
    assert labelled("EU", "NA").labels == ["EU", "NA"]


@pytest.mark.parametrize("encoding", ["cp1252", "gb18030", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["plain.csv", "tabs.tsv", "packed.csv.gz", "a.json", "a.jsonl"])
def test_another_encoding_is_named_and_never_guessed(tmp_path, name, encoding):
    as_json = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)
    path = saved(tmp_path, name, FILES.get(name, as_json), encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert contents(read(path, encoding)) == EXPECTED


def test_a_carriage_return_in_a_workbook_is_one(tmp_path):
    texts = ["a_x000D_b", "img_x1200_large"]
    pd.DataFrame({"text": texts, "label": 1}).to_excel(tmp_path / "rows.xlsx")
    assert contents(read(tmp_path / "rows.xlsx")) == [("a\rb", "1"), (texts[1], "1")]


@pytest.mark.parametrize(
    ("limit", "name", "message"),
    [
        ("LONGEST_TEXT", "plain.csv", "line 5: a text is longer than the limit of 15"),
        ("LONGEST_ROW", "lines.jsonl", "line 1: the row is longer than the limit of 15"),
        ("LONGEST_JSON", "list.json", "longer than the limit of 15 characters. Save it as JSON L"),
    ],
)
def test_a_limit_is_named(tmp_path, monkeypatch, limit, name, message):
    monkeypatch.setattr(limits, limit, 15)
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, name, FILES[name]))


@pytest.mark.parametrize("name", ["bomb.csv.gz", "bomb.xlsx", "bomb.parquet"])
def test_a_file_that_unpacks_past_all_reason_is_refused(tmp_path, monkeypatch, name):
    text = "a" * 2**21
    saved(tmp_path, "bomb.csv.gz", f"text,label\n{text},1\n")
    pd.DataFrame(RECORDS).to_excel(tmp_path / "bomb.xlsx")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/filler.xml", text)
    frame = pd.DataFrame([{"text": text, "label": 1}])
    frame.to_parquet(tmp_path / "bomb.parquet", compression="zstd")
    assert read(tmp_path / name).rows
    monkeypatch.setattr(limits, "UNPACKED_FREELY", 2**20)
    with pytest.raises(InputError, match="unpacks to over"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "v1,v2\nham,hello\n", "'v1', 'v2'.*--text"),
        ("a.csv", "text,mark\nhello,1\n", "no plain label column"),
        ("a.csv", "review,comment,label\na,b,1\n", "more than one possible text"),
        ("a.csv", "text,Text,label\na,b,1\n", "2 columns named"),
        ("a.csv", "text,label\nhello, you,ham\n", "line 2: 3 cells"),
        ("a.csv", 'text,label\nok,ham\n"hello,ham\nbye,ham\n', "line 3"),
        ("a.csv", "", "empty"),
        ("a.csv", "text,label\n", "no row"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": \n', "line 2: not JSON"),
        ("a.jsonl", '{"text": "a", "label": [1, 2]}\n', "line 1: 'label' holds"),
        ("a.jsonl", '{"text": "\\ud800", "label": 1}\n', "line 1: 'text' holds"),
        ("a.json", '{"a": [{"text": 1}], "b": [{"text": 2}]}', "several lists"),
        ("a.json", '```json\n[{"text": "a"}]', "not JSON near '```json"),
        pytest.param("a.json", "[" * 10**5, "Nested too deeply", id="nested"),
        ("a.csv", "hello there,ham\nwin a prize,spam\n", "'hello there', 'ham'.*add a header"),
        ("a.csv.gz.gz", "", "not of a kind"),
        ("a.parquet", "nonsense", "as Parquet"),
        ("a.xlsx", "nonsense", "as xlsx"),
        ("a.docx", "nonsense", "not of a kind"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(saved(tmp_path, name, content))


def test_text_that_looks_like_a_number_stays_as_typed(tmp_path):
    path = saved(tmp_path, "a.jsonl", '{"text": 1e5}\n{"text": "null"}\n')
    assert [row.texts for row in stream_rows(path, Columns(), "utf-8", None)] == [
        ("1e5",),
        ("null",),
    ]


def labelled(*labels):
    return read([{"text": f"text {at}", "label": label} for at, label in enumerate(labels)])


@pytest.mark.parametrize(
    ("labels", "classes", "label_map", "expected"),
    [
        (["positive", "negative"], ["POSITIVE", "NEGATIVE"], None, [0, 1]),
        (["not entailment"], ["entailment", "not_entailment"], None, [1]),
        ([1, 0], ["LABEL_0", "LABEL_1"], None, [1, 0]),
        ([True, False], ["ham", "spam"], None, [1, 0]),
        ([1, 2], ["1", "2", "3"], None, [0, 1]),
        (["good", "bad"], ["LABEL_0", "LABEL_1"], {"Good": 0, "bad": "label_1"}, [0, 1]),
    ],
)
def test_labels_match_by_name_then_by_number(labels, classes, label_map, expected):
    data = labelled(*labels)
    class_of = match_labels(data, classes, label_map).class_of
    assert [class_of[row.label] for row in data.rows] == expected


def test_an_unknown_label_gets_its_row_and_a_remedy():
    with pytest.raises(InputError, match=r"row 2: the label 'pos'.*--label-map pos=positive"):
        match_labels(labelled("negative", "pos"), ["negative", "positive"], None)


def test_held_out_texts_never_train_even_when_repeated():
    rows = [{"text": f"Text {at % 50}", "label": at % 2} for at in range(100)]
    training, held = split_for_training(read(rows), None, None, seed=0)
    assert [row.label for row in held.rows].count("0") == 5
    assert (len(held.rows), len(training.rows)) == (10, 80)
    assert {row.texts for row in held.rows}.isdisjoint(row.texts for row in training.rows)
