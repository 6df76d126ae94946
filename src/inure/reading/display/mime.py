"""Mail as its reader sees it: the subject and the text parts, decoded."""

from inure.reading.display.layer import Layer
from inure.text.mail import ENCODED_WORD, decoded_word, parsed_mail


def opened(text: str) -> Layer:
    """The other headers are hidden text, and attachments say nothing."""
    layer = Layer()
    if not (mail := parsed_mail(text)):
        return layer
    pieces = [(part.start, part.end, part.text or "") for part in mail.parts]
    if subject := mail.subject:
        pieces.insert(0, (subject.start, subject.end, text[subject.start : subject.end]))
    at = 0
    for start, end, shown in [*pieces, (len(text), len(text), "")]:
        if at < start:
            layer.replace(at, start, "\n\n" * (at > 0 and start < len(text)), "markup")
            layer.hide(at, start, text[at:start])
        if shown != text[start:end]:
            layer.replace(start, end, shown, "encoding")
        at = end
    return layer


def without_encoded_words(text: str) -> Layer:
    layer = Layer()
    for found in ENCODED_WORD.finditer(text):
        start = found.start()
        if layer.edits and text[layer.edits[-1].end : start].isspace():
            start = layer.edits[-1].end  # Space between two of them is not shown.
        if (shown := decoded_word(found[0])) != found[0]:
            layer.replace(start, found.end(), shown, "encoding")
    return layer
