import email
import email.policy
import mailbox

import pytest

import inure
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.data.rows import every_row


def mail(body):
    return f"From: a@example.org\nSubject: hello\n\n{body}\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "spam").mkdir()
    for name in "ab":
        (tmp_path / f"spam/{name}.eml").write_text(mail(f"spam {name}"))
    boxes = mailbox.mbox(tmp_path / "ham.mbox"), mailbox.Maildir(tmp_path / "news")
    for box, bodies in zip(boxes, (["ham a", "ham b"], ["news a"]), strict=True):
        for body in bodies:
            box.add(mail(body))
        box.close()
    (tmp_path / "news/tmp/unfinished").write_text("half a mess")
    (tmp_path / "README.md").write_text("notes")
    return tmp_path


def test_each_entry_is_a_label_and_they_take_turns(folder):
    rows = read_dataset(folder, Columns(), "utf-8", None).rows
    bodies = ["ham a", "news a", "spam a", "ham b", "spam b"]
    assert [(row.texts[0], row.label) for row in rows] == [(mail(b), b[:-2]) for b in bodies]


@pytest.mark.parametrize(
    ("entry", "files"),
    [
        ("spam", ["a.eml", "b.eml"]),
        ("spam/b.eml", ["b.eml"]),
        ("ham.mbox", ["ham.mbox, message 1", "ham.mbox, message 2"]),
    ],
)
def test_mail_without_labels(folder, entry, files):
    rows = every_row(folder / entry, Columns(keep=("file",)), "utf-8", None)
    assert [row.kept[0] for row in rows] == files
    with pytest.raises(inure.InputError, match=r"has no label.*spam/\*\.eml"):
        read_dataset(folder / entry, Columns(), "utf-8", None)


def test_bytes_that_are_not_utf8_keep_their_meaning(tmp_path):
    head = "From: a@example.org\r\nContent-Type: text/plain; charset=koi8-r\r\n\r\n"
    (tmp_path / "a.eml").write_bytes(f"{head}привет = hi\r\n".encode("koi8-r"))
    (row,) = every_row(tmp_path / "a.eml", Columns(), "utf-8", None)
    read = email.message_from_bytes(row.texts[0].encode(), policy=email.policy.strict)
    assert read.get_content() == "привет = hi\r\n"


def test_what_is_no_mail_is_named(folder):
    with pytest.raises(inure.InputError, match="is a folder, not a file, and holds no mail"):
        read_dataset(folder / "news/tmp", Columns(), "utf-8", None)
    (folder / "spam/c.eml").write_text("just words")
    with pytest.raises(inure.InputError, match=r"spam/c\.eml: this is no mail"):
        read_dataset(folder, Columns(), "utf-8", None)
