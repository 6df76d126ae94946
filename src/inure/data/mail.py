"""Mail as rows: `.eml` files, an mbox or a Maildir, alone or in a folder with an entry a label."""

import binascii
import mailbox
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, zip_longest
from pathlib import Path

from inure.data import limits
from inure.data.table import Record, Table
from inure.errors import InputError
from inure.text.mail import START, header_edit, parsed_mail, transfer_encoding
from inure.text.spans import Edit, edit_text

_LAYOUT = "A folder of mail has an entry for each label, such as spam/*.eml and ham.mbox."


def read_mail(path: Path, source: str, needs_label: bool) -> Table:
    """The labels take turns, so that the first rows hold them all."""
    entries = [] if path.is_file() or _is_maildir(path) else _entries(path)
    labelled = [entry for entry in entries if entry.is_dir() or entry.suffix.lower() == ".mbox"]
    loose = [entry for entry in entries if entry.suffix.lower() == ".eml"]
    if path.is_dir() and not (labelled or loose or _is_maildir(path)):
        raise InputError(f"{source} is a folder, not a file, and holds no mail. {_LAYOUT}")
    if needs_label and (loose or not labelled):
        raise InputError(f"{loose[0] if loose else source} has no label. {_LAYOUT}")
    streams = [
        _records(entry, path if entries else path.parent, _label(entry) * (entry in labelled))
        for entry in labelled + loose or [path]
    ]
    turns = zip_longest(*streams[: len(labelled)])
    records = chain(filter(None, chain.from_iterable(turns)), *streams[len(labelled) :])
    return Table(["text", "label", "file"], records)


def _label(entry: Path) -> str:
    return entry.name if entry.is_dir() else entry.stem


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None


def _is_maildir(path: Path) -> bool:
    return (path / "cur").is_dir() or (path / "new").is_dir()


def _records(entry: Path, root: Path, label: str) -> Iterator[Record]:
    for file in _files(entry):
        name = file.relative_to(root).as_posix()
        try:
            for place, data in _messages(file, name):
                if not START.match(text := _as_text(data)):
                    raise InputError(
                        f"{root}, {place}: this is no mail, since it starts with no header. Move "
                        "it away, or name a file of rows."
                    )
                yield place, [text, label, place]
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from None


def _files(entry: Path) -> Iterator[Path]:
    """Of a Maildir, only what has been delivered. Links to folders could lead in a circle."""
    if not entry.is_dir():
        yield entry
        return
    is_maildir = _is_maildir(entry)
    for inner in _entries(entry):
        is_wanted = inner.name in ("cur", "new") or not is_maildir
        if is_wanted and (inner.is_file() or (inner.is_dir() and not inner.is_symlink())):
            yield from _files(inner)


def _messages(file: Path, name: str) -> Iterator[tuple[str, bytes]]:
    with file.open("rb") as stream:
        first = stream.read(limits.LONGEST_TEXT + 1)
    if not first.startswith(b"From ") or file.suffix.lower() != ".mbox":
        if len(first) > limits.LONGEST_TEXT:
            raise limits.too_long(str(file), limits.LONGEST_TEXT)
        yield from [(name, first)] * bool(first)
        return
    with closing(mailbox.mbox(file, create=False)) as box:
        for number, key in enumerate(box.iterkeys(), 1):
            yield f"{name}, message {number}", box.get_bytes(key)


def _as_text(data: bytes) -> str:
    """A body whose bytes are not UTF-8 becomes quoted-printable, which keeps each of them."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raw = data.decode("latin-1")
    edits, mail = [], parsed_mail(raw)
    for part in mail.parts if mail else []:
        body = raw[part.start : part.end]
        if not body.isascii() and transfer_encoding(part.parsed) != "base64":
            is_quoted = transfer_encoding(part.parsed) == "quoted-printable"
            plain = binascii.a2b_qp(body.encode("latin-1")) if is_quoted else body.encode("latin-1")
            edits += [
                header_edit(raw, part, "Content-Transfer-Encoding", "quoted-printable"),
                Edit(part.start, part.end, binascii.b2a_qp(plain).decode(), "mime"),
            ]
    return edit_text(raw, edits)
