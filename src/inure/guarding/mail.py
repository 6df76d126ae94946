"""A guard reads mail as it is shown, and gives a mail filter only whole messages.

Such a filter takes a bare text for a message's headers, and sees none of its words.
"""

from email.header import Header

from inure.reading.display import displayed
from inure.text.mail import parsed_mail
from inure.text.spans import edit_text

_PLAIN = (
    "MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n"
)


def as_shown(text: str) -> str:
    """The subject and the text of a message. Any other text stays as it is."""
    return edit_text(text, displayed(text).edits) if parsed_mail(text) else text


def as_message(text: str) -> str:
    return text if parsed_mail(text) else f"{_PLAIN}\n{text}\n"


def in_place_of(written: str, reading: str) -> str:
    """A reading of a message gets its headers, and the first paragraph is the subject."""
    if not (mail := parsed_mail(written)):
        return reading
    headers = [
        f"{header.name.title()}: {written[header.start : header.end]}\n"
        for header in mail.headers
        if not header.name.startswith(("subject", "content-", "mime-"))
    ]
    subject, gap, body = reading.partition("\n\n")
    if mail.subject and gap:
        headers.append(f"Subject: {Header(' '.join(subject.split())).encode()}\n")
        reading = body
    return f"{''.join(headers)}{_PLAIN}\n{reading}\n"
