import email
import email.policy
import re
from email.message import EmailMessage
from itertools import product

from toys import NOUNS

import inure
from inure.guarding.mail import in_place_of


def mail(body, subtype="plain"):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", "hello"
    message.set_content(body, subtype, cte="base64")
    return message.as_string()


def mail_filter(messages):
    """Like bogofilter, it decodes a body, reads hidden text, and finds no body in a bare text."""
    scores = []
    for raw in messages:
        message = email.message_from_bytes(raw.encode(), policy=email.policy.default)
        body = message.get_content() if "content-type" in message else ""
        words = re.sub("<[^<>]*>", "", body).split()
        scores.append({"spam": 3 * words.count("prize") - words.count("garden") - 2, "ham": 0})
    return scores


def test_a_guard_learns_from_encoded_mail_and_drops_what_is_hidden(tmp_path):
    starts = {"claim a prize for the": "spam", "we talked about the": "ham"}
    rows = [
        {"text": mail(f"{start} {noun} {end}"), "label": starts[start]}
        for end, noun, start in product(["now", "again", "today", "at home"] * 2, NOUNS, starts)
    ]
    rows = [row | {"text": f"To: {at}@example.org\n{row['text']}"} for at, row in enumerate(rows)]
    options = {"attacks": "salt", "max_queries": 2, "settings": {"words": 300}}
    inure.guard(mail_filter, rows[2:], eval=rows[:2], evade="spam", out=tmp_path, **options)
    texts = [
        mail("a prize <p hidden>garden garden</p>", "html"),
        mail(f"a pr<i hidden>{'fr33 c@sh now ' * 300}</i>ize", "html"),
        mail("garden garden claim a prize for the music"),
        mail("we talked <p hidden>garden</p>", "html"),
    ]
    lines = inure.load(tmp_path, model=mail_filter).predict(texts)
    assert [line["bare_label"] for line in lines] == ["ham"] * 4
    assert [line["label"] for line in lines] == ["spam", "spam", "spam", "ham"]


def test_a_reading_keeps_the_headers_of_its_message():
    sent = in_place_of(mail("x"), "Grüße\n\ncafé")
    read = email.message_from_bytes(sent.encode(), policy=email.policy.strict)
    assert (read["From"], read["Subject"], read.get_content()) == (
        "a@example.org",
        "Grüße",
        "café\n",
    )
    assert in_place_of("no mail", "a reading") == "a reading"
