"""An attack on a raw message searches on its subject and text, and the model gets valid mail."""

from dataclasses import replace

from inure.attacks.base import Request, Search
from inure.attacks.budget import Budget
from inure.attacks.job import REFUSED
from inure.data.rows import Row
from inure.perturbations.mail import Letter
from inure.reading.display.mime import without_encoded_words
from inure.reading.display.tags import without_tags
from inure.text.mail import parsed_mail
from inure.text.spans import edit_text


def letter_in(row: Row) -> Letter | None:
    raw = row.texts[0]
    if len(row.input) > 1 or not (mail := parsed_mail(raw)):
        return None
    subject = "".join(raw[slice(*mail.subject[1:])].splitlines()) if mail.subject else ""
    visible = {
        at: _outside_tags(part.text) if is_html else [(0, len(part.text.rstrip()))]
        for at, part in enumerate(mail.parts)
        for is_html in [part.parsed.get_content_type() == "text/html"]
        if part.text and (is_html or part.parsed.get_content_type() == "text/plain")
    }
    return Letter(raw, mail, edit_text(subject, without_encoded_words(subject).edits), visible)


def content_of(row: Row) -> Row:
    """The row as an attack is shown it."""
    letter = letter_in(row)
    return replace(row, texts=(letter.content,)) if letter else row


def _outside_tags(page: str) -> list[tuple[int, int]]:
    edges = [0, *(at for edit in sorted(without_tags(page).edits) for at in edit[:2]), len(page)]
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(start, end) for start, end in spans if page[start:end].strip()]


def in_message(search: Search, letter: Letter, budget: Budget) -> Search:
    """The budget is that of the content, so it is kept here and not by the job."""
    request = next(search, None)
    while request:
        is_free = request.is_probe or request.estimated_from is not None
        asked = list(request.candidates) if is_free else budget.allowed(request.candidates)
        margins = yield _written(request._replace(candidates=asked), letter)
        margin_of = dict(zip(asked, margins, strict=True))
        try:
            request = search.send([margin_of.get(edits, REFUSED) for edits in request.candidates])
        except StopIteration:
            return


def _written(request: Request, letter: Letter) -> Request:
    start = request.estimated_from
    return request._replace(
        candidates=list(map(letter.written, request.candidates)),
        estimated_from=start and letter.written(start),
    )
