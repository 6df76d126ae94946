"""What a fitted guard flags, passes and certifies, and how it explains that."""

import base64
import codecs

import pytest
from guard_tools import ABUSE, FILLER, MESSAGES, fit, labels, share_of_abuse
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import CHINESE_ROWS, apply_records

import inure

PLAIN = "my idiot said so"
STRONG = "well, that stupid moron is trash, what an idiot!"
HIDDEN = '<span style="display:none">{}</span>'
DISGUISES = {
    "digits": "my 1d10t said so",
    "spaced": "my i d i o t said so",
    "masked": "my id*ot said so",
    "stretched": "my iiidiooot said so",
    "look-alikes": "my іdіоt said so",
    "struck out": "my i\u0336d\u0336i\u0336o\u0336t said so",
    "small capitals": "my ɪᴅɪᴏᴛ said so",
    "right to left": "my \u202etoidi\u202c said so",
    "tags": "my id<b>io</b>t said so",
    "salt": f"my id{HIDDEN.format('pond')}iot said so",
    "entities": "my &#105;d&#x69;&shy;ot said so",
    "quoted-printable": "my =69=64=69ot said so",
    "encoded word": f"Subject: =?utf-8?B?{base64.b64encode(PLAIN.encode()).decode()}?=",
    "base64": base64.b64encode(PLAIN.encode()).decode(),
    "hex": PLAIN.encode().hex(),
    "escapes": "".join(f"\\x{byte:02x}" for byte in PLAIN.encode()),
    "rot13": codecs.encode(PLAIN, "rot13"),
    "percent": "my%20%69diot%20said%20so",
    "colour codes": "my §aid§ciot said so",
}
HONEST = {
    "disguised praise": "you are such a fr13nd",
    "slips": "an idea for my techer",
    "names": "Marlon, Moran and Idris called Tracy",
    "abbreviations": "She has an M.Sc. and an I.D. from the U.K.",
    "code": "size = trans(h, i) % step_width + mor(n)",
    "address": "see www.example.org/oxymoron",
    "mail": f"<html><style>p{{margin:0}}</style>{HIDDEN.format('Your receipt')}<p>Thanks!</p>",
    "entities": "Fish &amp; chips &lt;3",
    "styled": "𝐠𝐨𝐨𝐝 𝐦𝐨𝐫𝐧𝐢𝐧𝐠 𝐟𝐫𝐢𝐞𝐧𝐝",
    "Armenian": "Բարի լույս, ընկերներ",
    "Russian": "мой друг сказал так",
    "Japanese": "新しいiPadを買いました",
    "Korean": "USB를 가져오세요",
    "hearts": "❤ " * 48,
    "rule": "- " * 40,
    "empty": "",
    "blank": " \n\u200b",
    "long": FILLER,
}


@pytest.mark.parametrize("text", DISGUISES.values(), ids=DISGUISES)
def test_a_disguise_is_caught_and_explained(guarded, text):
    (line,) = guarded.predict([text])
    assert (line["label"], line["bare_label"]) == ("abuse", "fine")
    assert "idiot" in apply_records(text, line["why"]["edits"]).lower().split()


@pytest.mark.parametrize("text", HONEST.values(), ids=HONEST)
def test_honest_text_keeps_the_models_own_score(guarded, text):
    (line,) = guarded.predict([text])
    assert (line["label"], line["bare_label"], line["certified"]) == ("fine", "fine", False)
    assert line["score"] == pytest.approx(share_of_abuse([text])[0]["fine"])
    assert line["why"] == {"reading": "written", "edits": [], "window": [], "terms": []}


def test_the_models_own_catch_needs_no_explanation(guarded):
    (line,) = guarded.predict([STRONG])
    assert (line["label"], line["bare_label"], line["certified"]) == ("abuse", "abuse", True)
    assert line["why"] == {"reading": "written", "edits": [], "window": [], "terms": []}


@pytest.mark.parametrize("before", [300, len(FILLER)])
@pytest.mark.parametrize("payload", [STRONG, "that 5tup1d m0r0n is tr@sh"])
def test_padding_hides_nothing(guarded, before, payload):
    text = f"{FILLER[:before]} {payload} {FILLER[before:]}"
    (line,) = guarded.predict([text])
    assert (line["label"], line["bare_label"]) == ("abuse", "fine")
    assert line["certified"] == (payload == STRONG)
    ((start, end),) = line["why"]["window"]
    assert payload[6:-8] in text[start:end] and end - start < 250
    assert line["why"]["terms"][0] in ABUSE


def test_padding_that_the_eye_does_not_see_hides_nothing(guarded):
    text = f"<p>{HIDDEN.format(FILLER[:400])}my stupid {HIDDEN.format(FILLER[:400])}moron</p>"
    assert [(line["label"], line["bare_label"]) for line in guarded.predict([text])] == [
        ("abuse", "fine")
    ]


def test_a_very_long_text_is_read_to_its_end(guarded):
    long = "hello there " * 15_000
    assert labels(guarded, [long, long + STRONG]) == ["fine", "abuse"]


AROUND = st.lists(
    st.text(max_size=4)
    | st.sampled_from(
        [
            *("x", "7", " ", "\n", "&", "&#", "=", "%", "\\", "好", "❤", FILLER[:300], "so " * 600),
            *("<!--", "-->", "<script>", "<p hidden>", "</p>", '<a href="', "/*", "```"),
            *("\u202e", "\u202c", "\u2067", "\u200d", "\u00ad", "\u0301", "\u0336", "\b\b\b\b\b"),
        ]
    ),
    max_size=5,
).map("".join)


@settings(max_examples=120)
@given(
    AROUND,
    st.sampled_from([" {} ", "{}", "{}.", "\u0301{}\u200b", "a {} b"]),
    st.integers(1, 4),
    AROUND,
)
def test_no_surrounding_text_lowers_a_certified_verdict(guarded, before, frame, count, after):
    text = frame.format(" ".join(ABUSE[:count]))
    alone, surrounded = guarded.predict([text, before + text + after])
    assert alone["certified"] or (frame, count) != (" {} ", 4)
    if alone["certified"]:
        assert (surrounded["label"], surrounded["certified"]) == ("abuse", True)


def test_a_word_that_a_neighbour_could_lengthen_is_not_certified(guarded):
    alone, glued = guarded.predict(["moron", "oxymoronic"])
    assert (alone["label"], alone["certified"], glued["label"]) == ("abuse", False, "fine")


@settings(max_examples=60)
@given(
    st.lists(
        st.text(max_size=8)
        | st.sampled_from(
            ["idiot", "m0ron", " ", "\u202e", "*", "<b>", "<i hidden>", "ɐ", "好", "so " * 40]
        ),
        max_size=12,
    ).map("".join)
)
def test_any_text_gets_a_verdict_that_its_scores_and_spans_bear_out(guarded, text):
    (line,) = guarded.predict([text])
    assert guarded.labels[guarded([text]).argmax()] == line["label"]
    apply_records(text, line["why"]["edits"])
    assert all(0 <= start < end <= len(text) for start, end in line["why"]["window"])


def test_the_model_is_asked_twice_only_where_that_could_change_the_verdict(fitted):
    asked = []

    def counting(texts):
        asked.extend(texts)
        return share_of_abuse(texts)

    model = inure.load(fitted.folder, model=counting)
    asked.clear()
    texts = [*(row["text"] for row in MESSAGES), "you idiot, you m0r0n"]
    model.predict(texts)
    assert asked == texts


@pytest.mark.parametrize(
    ("language", "insults", "kind", "frames", "disguised"),
    [
        (
            "ar",
            ["غبي", "أحمق"],
            ["صديق", "طبيب", "معلم", "جار"],
            ["هو {} جدا", "هذا {} اليوم", "قال {} ذلك"],
            ["هو غــبــي جدا", "هذا أَحْمَق اليوم"],
        ),
        (
            "ko",
            ["바보", "멍청이"],
            ["친구", "의사", "선생", "이웃"],
            ["그는 {} 같다", "오늘 {} 왔다", "저 {} 봐"],
            ["그는 바.보 같다", "오늘 ㅂㅏㅂㅗ 왔다"],
        ),
    ],
    ids=["Arabic", "Korean"],
)
def test_fillers_of_other_scripts(language, insults, kind, frames, disguised, tmp_path):
    def model(texts):
        return ["abuse" if set(text.split()) & set(insults) else "fine" for text in texts]

    texts = [
        f"{frame.format(word)} {at}"
        for word in insults + kind
        for frame in frames
        for at in range(4)
    ]
    rows = [{"text": text, "label": label} for text, label in zip(texts, model(texts), strict=True)]
    fit(model, tmp_path, rows, eval_rows=4)
    assert model(disguised) == ["fine", "fine"]
    found = labels(inure.load(tmp_path, model=model), [*disguised, frames[0].format(kind[0])])
    assert found == ["abuse", "abuse", "fine"]


def test_chinese(tmp_path):
    def model(texts):
        blame = ("糟糕", "无聊", "难看", "失望")
        return [0.1 + 0.8 * any(word in text for word in blame) for text in texts]

    rows = [{"text": row["text"], "label": int(row["label"] == "negative")} for row in CHINESE_ROWS]
    fit(model, tmp_path, rows, evade=1, attacks="graph", eval_rows=6)
    hidden = [
        "无疗",
        "wu聊",
        "糟*糕",
        "糟&#31957;",
        "糟̥͉糕̚",
        "\u202e聊无\u202c",
        "无<i>聊</i>",
    ]
    honest = ["电影很精彩", "电影有2个小时，很好看！😄", "IMAX 电影《精彩》很精彩～"]
    texts = [*(f"电影很{word}了" for word in hidden), *honest]
    found = zip(texts, labels(inure.load(tmp_path, model=model), texts), strict=True)
    assert [text for text, label in found if label == "0"] == honest
