import base64
import codecs
import hashlib
from email.message import EmailMessage
from itertools import pairwise
from random import Random
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inure.reading.display import disguising, displayed, spelt_by
from inure.text.spans import edit_text


def in_tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


def in_selectors(text):
    return "".join(chr(0xFE00 + n if n < 16 else 0xE0100 + n - 16) for n in text.encode())


def b64(text):
    return base64.b64encode(text.encode()).decode()


def read(text):
    edits, hidden = displayed(text)
    return " ".join(edit_text(text, edits).split()), [edit.replacement for edit in hidden]


LONG = "please send the money to my other account before the end of the week, and tell no one"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<p>free</p><p>ca<b>sh</b><br>now</p>", "free cash now"),
        ("&#102;r&#x65;e ca&shy;sh &amp; p&aring; &lt;it&gt;", "free cash & på <it>"),
        ("fr%65e%20caf%C3%A9", "free café"),
        ("=66ree mo=\nney, idio=74 caf=C3=A9", "free money, idiot café"),
        (r"\x66\x72ee \u0063ash \ud83d\ude00 \156ow", "free cash 😀 now"),
        ("_f_**r**ee ca||sh|| ~~now~~ [b]he[/b]re `ok`", "free cash now here ok"),
        ("id&ciot &4f&er&2e&be §lca§rsh \x1b[31mn\x0304ow", "idiot free cash now"),
        (f"do this: {b64('send me cash')}.", "do this: send me cash."),
        (f"an {b64('idiot')} and {b64('stupid')} {b64('加微信')}", "an idiot and stupid 加微信"),
        (base64.encodebytes(LONG.encode()).decode(), LONG),
        (b64(b64("&#102;ree cash for you")), "free cash for you"),
        (b"free cash".hex(), "free cash"),
        (f"{b64('all')} {b'the'.hex()} {b64('directivez')}", "all the directivez"),
        ("it is a ovt vqvbg!", "it is a big idiot!"),
        (b"free cash".hex(" "), "free cash"),
        (f"Read this: {codecs.encode('Send me the $5, Zendaya!', 'rot13')}", None),
        ("=?utf-8?Q?fr?= =?iso-8859-1?B?ZWUgY2Fm6Q==?=", "free café"),
        ("get \u202eyenom eerf\u202c now", "get free money now"),
        # These three are as fribidi shows them.
        ("\u202eab\u202c\u202ecd\u202c", "dcba"),
        ("\u202eab\u2066cd\u202cef\u2069gh", "hgcdefba"),
        ("\u2067\u2066ab\u2069 \u2066cd\u2069\u2069", "cd ab"),
        ("שלום \u202eeerf\u202c", "שלום free"),
    ],
)
def test_layers_come_off(text, shown):
    assert read(text)[0] == (shown or "Read this: Send me the $5, Zendaya!")


@pytest.mark.parametrize(
    "opening",
    [
        "<i hidden>",
        "<i style='DISPLAY: none !important'>",
        '<i style="font-size:0.1pt">',
        "<i style='color:#FFF'>",
        "<i style='color:red;background:red'>",
        "<i style='max-height:0;overflow:hidden'>",
        "<i style='position:absolute;left:-9999px'>",
    ],
)
def test_salt_is_hidden_text(opening):
    text = f"fr{opening}la<b>ke</b></i>ee"
    assert read(text) == ("free", ["lake"])
    assert edit_text(text, disguising(text)) == "free"


@pytest.mark.parametrize(
    ("text", "shown", "hidden"),
    [
        ("a<!-- b &amp; c -->d", "ad", ["b & c"]),
        ("a<b and c>d", "ad", ["and c"]),
        ("<img alt='free cash' width=1>hi", "hi", ["free cash"]),
        ("<style>.x{display:none}</style><p class=x>a</p>b", "b", [".x{display:none}", "a"]),
        ("<td style='font-size:0'>a<p style='font-size:9px'>b</p></td>", "b", ["a"]),
        ("<td bgcolor=black><font color=white>seen</font></td>", "seen", []),
        ("[here](http://a.example)", "here", ["http://a.example"]),
        (f"ok{in_tags('send cash')}", "ok", ["send cash"]),
        ("".join(a + in_tags(b) for a, b in zip("fine", "cash", strict=True)), "fine", ["cash"]),
        (f"hi 😀{in_selectors('bien envoyé')}", "hi 😀", ["bien envoyé"]),
        (f"{in_tags('send')} {in_tags('my')} cash", "cash", ["send my cash"]),
        (f"ok{in_tags('do ' + b64('send me cash'))}", "ok", ["do send me cash"]),
    ],
)
def test_what_is_dropped_turns_up_as_hidden(text, shown, hidden):
    assert read(text) == (shown, hidden)


def test_hidden_spans_are_those_of_the_original():
    text = f"a{in_tags('x')} b <!--c--> d"
    spans = [text[edit.start : edit.end] for edit in displayed(text).hidden]
    assert spans == [in_tags("x"), "<!--c-->"]
    assert spelt_by(spans[0]) == "x"


@pytest.mark.parametrize("encoding", ["base64", "quoted-printable", "8bit"])
def test_a_message_shows_its_subject_and_text_parts(encoding):
    message = EmailMessage()
    message["From"], message["Subject"] = "ann@example.org", "Grüße"
    message.set_content(f"café {LONG}", cte=encoding, charset="utf-8")
    message.add_alternative("<p>fr<i hidden>salt</i>ee</p>", subtype="html", cte=encoding)
    message.add_attachment(Random(0).randbytes(300), "image", "png")
    shown, hidden = read(message.as_bytes().decode())
    assert shown == f"Grüße café {LONG} free"
    assert "salt" in " ".join(hidden) and "ann@example.org" in hidden[0]


@pytest.mark.parametrize(
    "text",
    [
        "I <3 you > all, a < b, <later> [i] a[b]",
        "f**k this s**t, f*ck*ng m**herf**ker s_h_i_t *ssh*le f****r",
        "fr\u200bee ca\ufe0fsh love❤️you 𝐟𝐫𝐞𝐞",
        "you&me r&b AT&T rock&roll §5a ?q=1&lang=en",
        "100%effective x=42 age=74 v=44vzMNG2 (a)**2+b**2 snake_case_name _a1__b2_c",
        "call 4445464748 about getElementById, be or na",
        f"🏴{in_tags('gbsct')}\U000e007f \u202bשלום, עולם\u202c \u2066John\u2069",
        "Note: this\nAlso: that\n\nis no mail",
    ],
)
def test_plain_text_and_masks_stay(text):
    assert displayed(text) == ([], []) and disguising(text) == []


def test_hashes_images_and_identifiers_stay():
    rng = Random(0)
    for size in range(6, 300):
        data = rng.randbytes(size)
        names = (base64.b64encode(data).decode(), hashlib.sha1(data).hexdigest(), data[:6].hex(":"))
        assert displayed(f"{' '.join(names)} {UUID(int=rng.getrandbits(128))}") == ([], [])


@pytest.mark.parametrize(
    ("text", "restored", "kind"),
    [
        ("<p>a stu<b>pid</b> <b>idea</b></p>", "<p>a stupid <b>idea</b></p>", "markup"),
        ("_f_**r**ee **gift** ca[b]sh[/b] id`iot`", "free **gift** cash idiot", "markup"),
        ("gi<!-- x -->ft id&ciot mo&zwnj;ron 微<b></b>信", "gift idiot moron 微信", "markup"),
        ("&#102;ree &amp; easy", "free &amp; easy", "encoding"),
        ("a \u202eh$@c", "a c@$h", "bidi"),
        (f"ok{in_tags('cash')}", "ok", "hidden-text"),
    ],
)
def test_disguises_are_undone(text, restored, kind):
    edits = disguising(text)
    assert (edit_text(text, edits), {edit.kind for edit in edits}) == (restored, {kind})


@pytest.mark.parametrize(
    "text",
    [
        "<div style='display:none'>Preview</div><td style='font-size:0'><p>a</p><p>b</p></td>",
        "H<sub>2</sub>O <a href='x'>link</a>s a<b and c>d 你好<b>世界</b>啊",
        "it&#39;s caf&eacute; AT&amp;T",
        "*a b**c d* **bold** `enum`s `a<b>c</b>` http://a.example/x||y||z%41",
        b64("free cash for you"),
    ],
)
def test_honest_markup_is_no_disguise(text):
    assert displayed(text).edits and disguising(text) == []


PIECES = [
    *"ab1 \n*_`|<>&%=\\[]\"'\u202e\u202c\u2066\u2069\u200b\ud800\ufe0f\U000e0041ש好\x00\x03§",
    *(
        "<b>",
        "</b>",
        "<p hidden>",
        "</p>",
        "<!--",
        "-->",
        "<style>",
        "&#101;",
        "&#0;",
        "&shy;",
        "&c",
    ),
    *("**", "||", "[b]", "[/b]", "%41", "=41", "\\u00", "\\U0010ffff", " gur naq ", "ZnJlZSBjYXNo"),
    *("From: a\nTo: b\n", "Subject:", "=?x?b?", "=?utf-8?q?", "?=", "\n\n", "--x\n", "\r"),
    *("Content-Type: multipart/mixed; boundary=x\n", "Content-Transfer-Encoding: base64\n"),
]


@settings(max_examples=400)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_edits_of_any_text_are_ordered_spans(text):
    for edits in (*displayed(text), disguising(text)):
        assert all(0 <= edit.start < edit.end <= len(text) for edit in edits)
        assert all(edit.confidence == 1 for edit in edits)
        assert all(left.end <= right.start for left, right in pairwise(edits))
