"""Edits of what a message says, written back so that it stays a valid message."""

import base64
import binascii
import html
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from email.header import Header as EncodedHeader
from email.message import Message
from typing import NamedTuple

from inure.text.mail import Mail, Part, header_edit, newline_of, transfer_encoding
from inure.text.spans import Edit, Edits, edit_text

HTML_ONLY = ("salt", "hidden-filler")
"""Edits of these kinds turn a plain part into HTML, and have no place in a subject."""
_WRITTEN_IN_HTML = (*HTML_ONLY, "markup")
_TOO_LONG_A_LINE = re.compile(rb"(?m)^[^\n]{999}")
_NEEDS_ENCODING = re.compile(r"[^ -~]|=\?|\S{70}")
_LONGEST_UNFOLDED = 200
_SUBJECT = -1


class Piece(NamedTuple):
    """A stretch of the subject or of a part's decoded text, and where it lies in the content."""

    at: int
    part: int
    start: int
    end: int


class Letter:
    """A raw message and its `content`: the subject and the visible text, which attacks edit."""

    def __init__(
        self, raw: str, mail: Mail, subject: str, visible: dict[int, list[tuple[int, int]]]
    ) -> None:
        """`visible` gives, for each part that may be edited, the spans of its text."""
        self._raw, self._mail, self._newline = raw, mail, newline_of(raw)
        self._texts = {_SUBJECT: subject} | {at: mail.parts[at].text or "" for at in visible}
        self._boundaries = [one.get_boundary() for one in mail.parsed.walk() if one.is_multipart()]
        self._pieces: list[Piece] = []
        strings: list[str] = []
        at = 0
        for part, spans in ({_SUBJECT: [(0, len(subject))] * bool(mail.subject)} | visible).items():
            for start, end in spans:
                gap = " " if self._pieces and self._pieces[-1].part == part else "\n\n"
                at += len(gap) * bool(strings)
                strings += [gap * bool(strings), self._texts[part][start:end]]
                self._pieces.append(Piece(at, part, start, end))
                at += end - start
        self.content = "".join(strings)
        self._starts = [piece.at for piece in self._pieces]

    def written(self, edits: Edits) -> Edits:
        """Edits of the content as edits of the raw message."""
        by_part: dict[int, list[Edit]] = defaultdict(list)
        for edit in edits:
            for piece, own in self._in_pieces(edit):
                by_part[piece.part].append(own)
        written = self._in_subject(by_part.pop(_SUBJECT, []))
        for at, of_part in by_part.items():
            written += self._in_part(self._mail.parts[at], of_part)
        if any(edit.kind == "mime" for edit in written) and "mime-version" not in self._mail.parsed:
            end = self._mail.headers[-1].end
            written.append(Edit(end, end, f"{self._newline}MIME-Version: 1.0", "mime"))
        return tuple(sorted(written))

    def _in_pieces(self, edit: Edit) -> list[tuple[Piece, Edit]]:
        """What is added at either end of the subject, or over it and more, goes in the body."""
        first = max(bisect_right(self._starts, edit.start) - 1, 0)
        last = max(bisect_left(self._starts, edit.end), first + 1)
        pieces = self._pieces[first:last]
        is_at_an_end = edit.start == edit.end and not 0 < edit.start < len(self._texts[_SUBJECT])
        if is_at_an_end and pieces and pieces[0].part == _SUBJECT and self._pieces[1:]:
            body, added = self._pieces[1], f"{edit.replacement.strip()} "
            return [(body, edit._replace(start=body.start, end=body.start, replacement=added))]
        taker = next((piece for piece in pieces if piece.part != _SUBJECT), None)
        own = []
        for piece in pieces:
            start, end = (
                min(max(at - piece.at, 0) + piece.start, piece.end) for at in (edit.start, edit.end)
            )
            own.append(
                (piece, Edit(start, end, edit.replacement * (taker in (piece, None)), edit.kind))
            )
        return own

    def _in_subject(self, edits: list[Edit]) -> list[Edit]:
        header, old = self._mail.subject, self._texts[_SUBJECT]
        if not header or not (edits := [edit for edit in edits if edit.kind not in HTML_ONLY]):
            return []
        new = " ".join(edit_text(old, edits).splitlines())
        is_plain = not _NEEDS_ENCODING.search(new)
        in_place = edit_text(self._raw[header.start : header.end], edits)
        if is_plain and new == in_place and len(new) <= _LONGEST_UNFOLDED:
            return _shifted(edits, header.start)
        value = EncodedHeader(
            new.strip(), "us-ascii" if is_plain else "utf-8", header_name="Subject"
        )
        return [Edit(header.start, header.end, value.encode(linesep=self._newline), edits[0].kind)]

    def _in_part(self, part: Part, edits: list[Edit]) -> list[Edit]:
        """The edits stay where they are if they can. Otherwise the part is encoded anew."""
        old, kind, parsed = part.text or "", edits[0].kind, part.parsed
        media_type = parsed.get_content_type()
        if media_type == "text/html" or any(edit.kind in HTML_ONLY for edit in edits):
            edits = list(map(_escaped, edits))
            edits += [] if media_type == "text/html" else _as_html(old, edits)
            media_type = "text/html"
        edits = [edit._replace(replacement=self._with_newlines(edit.replacement)) for edit in edits]
        new = edit_text(old, edits)
        encoding = self._encoding_for(new, part)
        headers = []
        is_utf8 = new.isascii() or parsed.get_content_charset() == "utf-8"
        is_wide = (parsed.get_content_charset() or "").startswith(("utf-16", "utf-32", "utf-7"))
        if media_type != parsed.get_content_type() or is_wide or not is_utf8:
            headers.append(
                header_edit(self._raw, part, "Content-Type", _in_utf8(parsed, media_type))
            )
        if encoding != transfer_encoding(parsed):
            headers.append(header_edit(self._raw, part, "Content-Transfer-Encoding", encoding))
        if encoding not in ("base64", "quoted-printable"):
            return headers + _shifted(edits, part.start)
        if encoding == "base64":
            body = base64.encodebytes(new.encode())
        else:
            body = binascii.b2a_qp(new.replace("\r\n", "\n").encode())
        return [*headers, Edit(part.start, part.end, self._with_newlines(body.decode()), kind)]

    def _encoding_for(self, text: str, part: Part) -> str:
        encoding = transfer_encoding(part.parsed)
        has_boundary = any(boundary in text for boundary in filter(None, self._boundaries))
        if encoding == "base64" or has_boundary or "\r" in text.replace("\r\n", ""):
            return "base64"
        if encoding == "quoted-printable" or "\0" in text or _TOO_LONG_A_LINE.search(text.encode()):
            return "quoted-printable"
        if text.isascii() or encoding == "8bit":
            return encoding
        # A multipart would have to announce the eighth bit too.
        return "8bit" if part.parsed is self._mail.parsed else "quoted-printable"

    def _with_newlines(self, text: str) -> str:
        return text.replace("\r\n", "\n").replace("\n", self._newline)


def _shifted(edits: list[Edit], by: int) -> list[Edit]:
    return [edit._replace(start=edit.start + by, end=edit.end + by) for edit in edits]


def _escaped(edit: Edit) -> Edit:
    if edit.kind in _WRITTEN_IN_HTML:
        return edit
    return edit._replace(replacement=html.escape(edit.replacement, quote=False))


def _as_html(text: str, edits: list[Edit]) -> list[Edit]:
    """The edits that make the rest of a plain text into HTML that shows the same."""
    taken = bytearray(len(text))
    for edit in edits:
        taken[edit.start : edit.end] = b"\1" * (edit.end - edit.start)
    return [
        Edit(
            *found.span(), "<br>" + found[0] if "\n" in found[0] else html.escape(found[0]), "mime"
        )
        for found in re.finditer(r"[<&]|\r?\n", text)
        if 1 not in taken[found.start() : found.end()]
    ]


def _in_utf8(part: Message, media_type: str) -> str:
    header = Message()
    header["Content-Type"] = " ".join(part.get("content-type", media_type).split())
    header.set_type(media_type)
    header.set_param("charset", "utf-8")
    return header["Content-Type"]
