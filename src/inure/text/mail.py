"""The headers and parts of a raw mail message, as spans of it. The standard library parses it."""

import codecs
import re
from email import message_from_string
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from typing import NamedTuple

from inure.text.spans import Edit

START = re.compile(r"From [^\n]*+\n[\w-]++:|[\w-]++:[^\n]*+\n(?:[ \t]|[\w-]++:|\r?\n)")
"""A message starts with a header, which may follow the separator of an mbox."""
ENCODED_WORD = re.compile(r"=\?[\w*.:-]{1,40}\?[bBqQ]\?[!->@-~ ]*+\?=", re.ASCII)
_TELLING = {"from", "to", "subject", "date", "received", "mime-version", "content-type"}
_NO_CHARSETS = {"punycode", "idna", "unicode-escape", "raw-unicode-escape"}
_LONGEST_HEADER = 2000


class Header(NamedTuple):
    name: str
    start: int
    end: int
    """The span of its value."""


class Part(NamedTuple):
    """A part that holds no others. Its span is that of its body."""

    start: int
    end: int
    text: str | None
    """The body, decoded. An image or another attachment has none."""
    headers: list[Header]
    parsed: Message


class Mail(NamedTuple):
    headers: list[Header]
    parts: list[Part]
    parsed: Message

    @property
    def subject(self) -> Header | None:
        return next((header for header in self.headers if header.name == "subject"), None)


class _Bounded(Compat32):
    def header_fetch_parse(self, name: str, value: str) -> str:
        """The standard library parses a header's parameters in quadratic time."""
        return value[:_LONGEST_HEADER]


def parsed_mail(raw: str) -> Mail | None:
    """The message, or None if the text is not one: it takes two of the usual headers."""
    if not START.match(raw):
        return None
    try:
        message = message_from_string(raw, policy=_Bounded())
        if len(_TELLING.intersection(name.lower() for name in message)) < 2:
            return None
        return _located(raw, message)
    except (RecursionError, ValueError, TypeError):  # Parts nest too deep, or are malformed.
        return None


def _located(raw: str, message: Message) -> Mail:
    """The parser keeps values and bodies verbatim and in order, but does not say where."""
    at, every_header, parts = 0, [], []
    for part in message.walk():
        headers = []
        for name, value in part.raw_items():
            start = raw.index(value, raw.index(f"{name}:", at) + len(name) + 1)
            at = start + len(value)
            headers.append(Header(name.lower(), start, at))
        every_header.append(headers)
        body = part._payload  # type: ignore[attr-defined]  # get_payload() replaces stray bytes.
        if isinstance(body, str) and body.strip():
            start = raw.index(f"\n{body}", at) + 1
            at = start + len(body)
            parts.append(Part(start, at, _text_of(part, body), headers, part))
    return Mail(every_header[0], parts, message)


def newline_of(raw: str) -> str:
    return "\r\n" if raw[: raw.find("\n")].endswith("\r") else "\n"


def header_edit(raw: str, part: Part, name: str, value: str) -> Edit:
    """The edit that sets one of a part's headers."""
    newline = newline_of(raw)
    for header in part.headers:
        if header.name == name.lower():
            return Edit(header.start, header.end, value, "mime")
    if part.headers:
        return Edit(part.headers[-1].end, part.headers[-1].end, f"{newline}{name}: {value}", "mime")
    blank_line = raw.rfind("\n", 0, part.start - 1) + 1
    return Edit(blank_line, blank_line, f"{name}: {value}{newline}", "mime")


def transfer_encoding(part: Message) -> str:
    return part.get("content-transfer-encoding", "7bit").strip().lower()


def _text_of(part: Message, body: str) -> str | None:
    # A multipart without its boundary is shown as text.
    if part.get_content_maintype() not in ("text", "multipart"):
        return None
    if (encoding := transfer_encoding(part)) not in ("base64", "quoted-printable"):
        return body
    alone = Message()
    alone["content-transfer-encoding"] = encoding
    alone.set_payload(body.encode(errors="replace"))
    data = alone.get_payload(decode=True)
    assert isinstance(data, bytes)
    return _decoded(data, part.get_content_charset())


def decoded_word(word: str) -> str:
    """What an encoded word of RFC 2047 says, or the word itself if it is broken."""
    try:
        data, charset = decode_header(word)[0]
    except HeaderParseError:
        return word
    return _decoded(data, charset) if isinstance(data, bytes) else word


def _decoded(data: bytes, charset: str | None) -> str:
    try:
        name = codecs.lookup(charset or "utf-8").name
        return data.decode("utf-8" if name in {"ascii", *_NO_CHARSETS} else name, "replace")
    except (LookupError, ValueError):
        return data.decode(errors="replace")
