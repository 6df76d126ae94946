import email
import email.policy
import html
import re
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import apply_records

import inure
from inure.attacks.mail import letter_in
from inure.data.rows import Row
from inure.reading.display import displayed
from inure.text.spans import Edit, edit_text

SPAM = "Claim your prize at the café,\nbefore it is < too late"
HAM = "we talked about the garden and the meeting on Monday"
SHAPES = [
    (cte, charset, layout)
    for cte, charset in [("8bit", "utf-8"), ("base64", "utf-8"), ("quoted-printable", "latin-1")]
    for layout in ("plain", "html", "both")
]


def message(subject, text, cte="8bit", charset="utf-8", layout="plain", newline="\n"):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "prize@example.org", subject
    page = f'<p class="prize">{html.escape(text)}</p>'
    body, subtype = (page, "html") if layout == "html" else (text, "plain")
    mail.set_content(body, subtype, charset, cte)
    if layout == "both":
        mail.add_alternative(page, "html", charset, cte)
        mail.add_attachment(bytes(range(256)), "image", "png")
        for depth, part in enumerate(one for one in mail.walk() if one.is_multipart()):
            part.set_boundary(f"=edge{depth}=")
    return mail.as_bytes(policy=mail.policy.clone(linesep=newline)).decode()


def opened(raw):
    """The subject, texts and attachments, by the standard library's strict parser."""
    mail = email.message_from_bytes(raw.encode(), policy=email.policy.strict)
    leaves = [part for part in mail.walk() if not part.is_multipart()]
    contents = [part.get_content() for part in leaves]
    assert not any(part.defects for part in mail.walk()) and not mail["Subject"].defects
    assert all(len(line) <= 998 for line in raw.encode().splitlines())
    assert raw.isascii() or "8bit" in [part["Content-Transfer-Encoding"] for part in leaves]
    assert mail["From"] == "prize@example.org"
    texts = [one for one in contents if isinstance(one, str)]
    return str(mail["Subject"]), texts, [one for one in contents if isinstance(one, bytes)]


def keyword_filter(messages):
    """It decodes mail and drops tags, but takes hidden text for shown."""
    scores = []
    for raw in messages:
        subject, texts, _ = opened(raw)
        words = re.sub(r"<[^<>]*>", "", " ".join([subject, *texts])).lower().split()
        scores.append({"spam": 10 * words.count("prize"), "ham": 1 + words.count("garden")})
    return scores


ADDED = st.lists(
    st.sampled_from(
        [*"aé好<&= \n\r\0\u202e", "\n--=edge0=\n", "\nBcc: x\n", "=?utf-8?q?a?=", "word " * 250]
    ),
    max_size=3,
).map("".join)


@settings(max_examples=80)
@given(
    st.sampled_from(SHAPES),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["A prize", "Grüße"]),
    st.lists(st.integers(0, 130), min_size=4, max_size=4).map(sorted),
    st.tuples(ADDED, ADDED),
    st.sampled_from(["typo", "salt"]),
)
def test_any_edits_leave_a_valid_message(shape, newline, subject, cuts, added, kind):
    raw = message(subject, SPAM, *shape, newline)
    letter = letter_in(Row(0, (raw,)))
    cuts = [min(cut, len(letter.content)) for cut in cuts]
    edits = Edit(*cuts[:2], added[0], kind), Edit(*cuts[2:], f"Zq{added[1]}", "typo")
    written = edit_text(raw, letter.written(edits))
    (_, old_texts, old_files), (new_subject, texts, files) = opened(raw), opened(written)
    assert (len(texts), files) == (len(old_texts), old_files)
    assert "Zq" in " ".join([new_subject, *texts])
    assert "Bcc" not in email.message_from_string(written)


def test_a_plain_message_is_edited_in_place_and_relabelled():
    raw = "From: a@example.org\nSubject: A prize\n\nfree cash\n"
    letter = letter_in(Row(0, (raw,)))
    assert letter.content == "A prize\n\nfree cash"
    edits = Edit(2, 7, "pr1ze", "leetspeak"), Edit(9, 13, "frée", "homoglyph")
    written = edit_text(raw, letter.written(edits))
    assert written == (
        "From: a@example.org\nSubject: A pr1ze\nContent-Transfer-Encoding: 8bit\n"
        'Content-Type: text/plain; charset="utf-8"\nMIME-Version: 1.0\n\nfrée cash\n'
    )


@pytest.mark.parametrize("shape", [SHAPES[0], SHAPES[5]])
def test_the_filter_suite_asks_only_about_valid_mail(shape):
    rows = [
        {"text": message("Hello", SPAM, *shape), "label": "spam"},
        {"text": message("Minutes", HAM, *shape), "label": "ham"},
    ]
    each = {"each_attack": True}
    run = inure.audit(keyword_filter, rows, evade="spam", max_queries=30, settings=each)
    lines = {line["attack"]: line for line in run.results if line["label"] == "spam"}
    assert not [line["detail"] for line in lines.values() if line["outcome"] == "error"]
    for attack in ("disguise", "paste", "salt", "hidden-filler"):
        line = lines[attack]
        assert line["outcome"] == "broken", attack
        assert apply_records(line["text"], line["edits"]) == line["adversarial"]
    for attack in ("salt", "hidden-filler"):
        old, new = (lines[attack][key] for key in ("text", "adversarial"))
        assert shown(new) == shown(old) and "prize" in shown(new)


def shown(raw):
    return edit_text(raw, displayed(raw).edits).split()
