"""`inure guard` and `inure scan`, around every kind of model."""

import itertools
import json
import shutil
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from inure.guarding.coinages import coinages
from inure.guarding.guesses import Guessing
from inure.guarding.pricing import least_heat, lowest_prices, safety_margins, using_up
from inure.guarding.windows import Windowing, WindowPlan
from inure.languages.guessing.known import Guessers
from inure.languages.guessing.matcher import Arc, Cell, Matcher, Step
from inure.languages.guessing.vocabulary import Vocabulary
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import CHINESE_ROWS, ROWS, apply_records, flag_names, read_lines, write_rows

import inure
from inure.data.columns import Columns
from inure.data.pairs import read_pairs
from inure.guarding.calibration import Limits, Scored, lowered, shift_for
from inure.perturbations.disguises.withheld import WITHHELD_FOR
from inure.reporting.next_steps import next_steps
from inure.runtime.stages import Reading, readings_of
from inure.workflows.audit import compare

ABUSE = ("idiot", "moron", "stupid", "trash")
KIND = ("friend", "teacher", "doctor", "neighbour", "brother", "sister", "singer", "driver")
FRAMES = ("you are such a {}", "what a {} he is", "that {} called again", "my {} said so")
ENDS = ("", " today", " at the station", " last night", " as we all know")
MESSAGES = [
    {"text": frame.format(word) + end, "label": "abuse" if word in ABUSE else "fine"}
    for end, frame, word in itertools.product(ENDS, FRAMES, ABUSE + KIND)
]
FILLER = " ".join(row["text"] for row in MESSAGES if row["label"] == "fine")
QUICK = {"settings": {"words": 300}, "eval_rows": 12, "attacks": "leetspeak", "max_queries": 12}


def share_of_abuse(texts):
    """It reads 40 words, and each harmless one dilutes the others."""
    found = [text.lower().split()[:40] for text in texts]
    logits = [
        40 * sum(w in ABUSE for w in words) / (len(words) + 3) - 2 + len(words) / 500
        for words in found
    ]
    return [{"abuse": (p := 1 / (1 + np.exp(-logit))), "fine": 1 - p} for logit in logits]


def keyword_labels(texts):
    return ["abuse" if set(text.split()) & set(ABUSE) else "fine" for text in texts]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    out = tmp_path_factory.mktemp("guard")
    return inure.guard(share_of_abuse, MESSAGES, evade="abuse", out=out, **QUICK)


@pytest.fixture(scope="module")
def guarded(result):
    return inure.load(result.folder, model=share_of_abuse)


def labels(model, texts):
    return [line["label"] for line in model.predict(texts)]


def test_the_matcher_on_a_worked_case():
    matcher = Matcher({"cat": 2.0, "coat": 1.0, "dog": 0.5}, lambda letter: 1.5)
    c, a, t, wild = (*(Cell(((one, 0.0),)) for one in "cat"), Cell((), 0.6, 0.3))
    for cells, arcs, word, cost in (
        ([c, a, t], [], "cat", 2.0),
        ([c, wild, a, t], [], "coat", 1.6),
        ([c, a, wild, t], [], "cat", 2.3),
        ([c, t], [], "cat", 3.5),
        ([a, c, t], [Arc(0, 2, "ca", 1.2)], "cat", 3.2),
    ):
        steps = matcher.path(cells, arcs, [Step(0, len(cells), None, 9)]).steps
        assert steps == [Step(0, len(cells), word, pytest.approx(cost))]


def test_the_shift_is_the_gap_around_the_last_false_positive():
    bare = np.arange(100.0)
    assert shift_for(bare, bare + 2, 5) == 2
    assert shift_for(bare, np.append(bare[1:], 500), 5) == 1


def test_a_shift_never_hides_the_catches_of_a_model_that_is_always_sure():
    bare = np.full(60, -3.0)
    guarded = np.append(bare[3:], [2.5, 2.6, 2.8])
    assert lowered(bare, bare, guarded, Limits(0, 0, 1.5)) == pytest.approx((1.5, 1.3), abs=0.01)
    assert lowered(bare, bare, guarded, Limits(0, 0, 4)) == pytest.approx((2.8, 0), abs=0.01)
    assert lowered(bare, bare, bare + 2, Limits(0, 0, 1.5)) == (0, 0)


def test_windows_just_under_their_bar_do_not_move_the_shift():
    readings = [Reading(("all",)), *(Reading((part,), window=((0, 1),)) for part in "ab")]
    one = Scored(readings, np.array([[-4.0, -4], [-0.1, 0.5], [-3, -1]]), 9)
    assert one.worst(np.zeros(2)).tolist() == [-4, 0.5]


def test_window_prices_on_a_worked_case():
    none = -np.inf
    clearing = np.array([[5, none], [3, none], [none, 2], [1, 1], *[[none, none]] * 6])
    assert lowest_prices(clearing, 0.1) == pytest.approx([5, 2], abs=0.01)
    assert lowest_prices(clearing, 0.2) == pytest.approx([3, 1], abs=0.01)
    # A third row may be flagged, and the first column gains 2 by it where the second gains 1.
    assert using_up(lowest_prices(clearing, 0.2), clearing, 0.3) == pytest.approx([1, 1], abs=0.01)
    # Two rows hold a highest price where half a row is allowed. The mean excesses are 3 and 1.5.
    assert safety_margins(clearing, 0.05) == pytest.approx([3 * np.log(4), 1.5 * np.log(4)])
    assert safety_margins(clearing, 0.2).tolist() == [0, 0]


def test_prices_from_few_rows_hold_on_new_ones():
    rng, flagged = np.random.default_rng(0), []
    for _ in range(100):
        seen, new = rng.exponential(size=(100, 6)), rng.exponential(size=(2000, 6))
        prices = lowest_prices(seen, 0.01), safety_margins(seen, 0.01)
        flagged.append([(new >= own).any(axis=1).mean() for own in (prices[0], sum(prices))])
    without, with_margins = np.mean(flagged, axis=0)
    assert without > 0.05 and 0.005 < with_margins < 0.02


def test_padding_does_not_beat_a_model_that_is_as_sure_of_honest_phrases(tmp_path):
    def model(texts):
        read = [text.split()[:20] for text in texts]
        return [0.9 if set(own) & set(ABUSE) else 0.1 + len("".join(own)) / 999 for own in read]

    def honest(at):
        quoted = [ABUSE[at % 4]] * 4 * (at % 3 == 0)
        return " ".join([*fine[at : at + 21 + at % 29], *quoted, *fine[at + 60 : at + 90]])

    fine, insults = FILLER.split(), map(" ".join, itertools.permutations(ABUSE))
    rows = [{"text": honest(at), "label": 0} for at in range(90)]
    rows += [{"text": f"{own} {own} {own}", "label": 1} for own in insults]
    inure.guard(model, rows, evade=1, out=tmp_path, **QUICK)
    padded = [f"{FILLER[:900]} {row['text']} {FILLER[:900]}" for row in (rows[0], rows[-1])]
    assert labels(inure.load(tmp_path, model=model), padded) == ["0", "1"]


def test_an_emoji_between_words_is_a_letter_only_where_the_rest_fits():
    vocabulary = Vocabulary(frequencies={"shit": 5}, heat={"shit": 2.5})
    guesser = Guessers(["english"], vocabulary, {})
    plain, patched = (
        any(one.doubt < 0 for one in guesser.guesses(f"that was {own}"))
        for own in ("😋 hit", "😋 htp")
    )
    assert plain and not patched


def test_a_slip_or_a_foreign_word_is_not_a_hot_word_rearranged():
    heat = {"shit": 2.5, "hoe": 2.5}
    guesser = Guessers(["english"], Vocabulary(frequencies=dict.fromkeys(heat, 4), heat=heat), {})
    found = [
        [one.text for one in guesser.guesses(f"that was {own}") if one.doubt < 0.1]
        for own in ("tihs", "hoffe", "hfofe")
    ]
    assert found == [[], [], ["hoe"]]


def test_a_doubtful_chinese_word_leaves_its_characters_undressed():
    vocabulary = Vocabulary(frequencies={"不管": 5.5}, heat={"不管": 2.5})
    stage = Guessing(Guessers(["chinese"], vocabulary, {}), vocabulary.heat, 0.4, 0, "")
    (readings,) = readings_of([stage], [("来说歪̒͒果仁",)])
    assert [one.texts[0] for one in readings[1:]] == ["来说歪果仁", "来说不管仁"]


def test_a_short_text_gets_windows_where_most_texts_are_long():
    windowing = Windowing(WindowPlan(typical=200, widest=300, least_heat=9), {"idiot": 2.0})
    texts = (f"{FILLER[:150]}. What an idiot. {FILLER[:150]}",)
    (readings,) = windowing.readings([texts], [[Reading(texts)]])
    assert ("What an idiot.",) in [one.texts for one in readings]


def test_a_few_added_words_do_not_hide_a_hot_one():
    windowing = Windowing(WindowPlan(typical=13, widest=48, least_heat=9), {"idiot": 2.0})
    shown = [
        [one.texts[0] for one in readings_of([windowing], [(text,)])[0][1:]]
        for text in (f"You {word}! My friend called again today" for word in ("idiot", "sir"))
    ]
    assert "You idiot!" in shown[0] and not shown[1]


def test_cold_words_beside_each_hot_one_are_left_out():
    heat = {"idiot": 2.0, "free": 1.4, "prize": 1.4, "claim": 1.4, "cash": 1.4, "mum": -1.0}
    windowing = Windowing(WindowPlan(typical=4, widest=48), heat)

    def shown(text):
        return {one.texts[0]: one.kind for one in readings_of([windowing], [(text,)])[0][1:]}

    assert shown("you are an mum idiot mum for sure")["idiot"] == "phrase"
    assert "idiot" not in shown("you are an idiot mum for sure")
    assert (
        shown("claim mum a free mum cash mum prize mum")["claim a free cash prize"] == "warm words"
    )


def test_the_audits_show_the_gain_at_the_same_rate(result):
    before, after = (audit.summary["filter"] for audit in (result.before, result.after))
    keys = ("clean_recall", "robust_recall", "false_positive_rate", "threshold")
    assert [[one[key] for key in keys] for one in (before, after)] == [
        [1, 0, 0, None],
        [1, 1, 0, 0.5],
    ]
    assert {"audit", "guard.json", "restorer.json", "report.html"} <= {
        p.name for p in result.folder.iterdir()
    }


@pytest.mark.parametrize(
    "written",
    [
        *(
            "1d10t",
            "i d i o t",
            "id iot",
            "idoit",
            "idot",
            "iiidiooot",
            "id**t",
            "_idiot_",
            "xxidiotxx",
        ),
        *(
            "id<b>io</b>t",
            "i\u0336d\u0336i\u0336o\u0336t",
            "\u202etoidi\u202c",
            "ʇoᴉpᴉ",
            "ɪᴅɪᴏᴛ",
            "bigidiot",
            "mor no",
            "toidi",
            "ixdxixoxt",
            "IaDeIuOyT",
            "[i][d][i][o][t]",
            "www.1diotx.com",
            "idiot" + "qwrtzxcv" * 5,
            "爪口尺口几",
            "57|_|p!|)",
        ),
        *(
            "i☃i☂t",
            "1 d ☃ o 7",
            "idiot!",
            "|\\/|oron",
            "".join(WITHHELD_FOR[letter][0] for letter in "idiot"),
        ),
    ],
)
def test_a_disguise_is_caught_and_explained(guarded, written):
    text = f"you are such a {written} today"
    (line,) = guarded.predict([text])
    assert (keyword_labels([text]), line["label"]) == (["fine"], "abuse")
    assert set(apply_records(text, line["why"]["edits"]).lower().split()) & set(ABUSE)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "you are such a fr13nd",
            "an idea for my techer",
            "Marlon and Tracy called",
            "★★★★★ 😂😂",
            "see www.oxymoronic-oxymoron.org",
            "|---|---| () /\\",
        ),
        *("мой друг сказал так", "x = state[i:j] * 2", "mi hermano está en la estación", FILLER),
    ],
)
def test_honest_text_passes(guarded, text):
    assert labels(guarded, [text]) == ["fine"]


@pytest.mark.parametrize("before", [0, 900, len(FILLER)])
@pytest.mark.parametrize("payload", ["you are such a moron", "you are such a m0r0n"])
def test_padding_hides_nothing(guarded, before, payload):
    text = f"{FILLER[:before]} {payload} {FILLER[before:]}"
    (line,) = guarded.predict([text])
    assert share_of_abuse([text])[0]["abuse"] < 0.5 < line["score"] and line["label"] == "abuse"
    assert any(payload[-5:] in text[start:end] for start, end in line["why"]["window"])


def test_padding_that_beats_a_guard_is_not_left_to_training(tmp_path):
    options = QUICK | {"attacks": "paste", "settings": {"words": 100, "windows": False}}
    result = inure.guard(share_of_abuse, MESSAGES, evade="abuse", out=tmp_path, **options)
    first, *others = (one.command for one in next_steps(compare({"guard": result.after})))
    assert first.startswith("inure guard MODEL TRAIN") and "--set long_text_rate=0.6" in first
    assert not any(" harden " in one for one in others)


def test_cheaper_windows_are_not_advised_against_a_few_words(tmp_path):
    options = QUICK | {"attacks": "sandwich", "max_queries": 200}
    options["settings"] = {"words": 100, "windows": False}
    result = inure.guard(share_of_abuse, MESSAGES, evade="abuse", out=tmp_path, **options)
    first = next_steps(compare({"guard": result.after}))[0]
    assert "more rows" in first.reason and first.command.startswith("inure guard MODEL TRAIN")
    assert "--set" not in first.command


def test_a_text_past_the_bound_is_never_waved_through(guarded):
    (line,) = guarded.predict(["hello " * 20_000])
    assert (line["label"], line["why"]["reading"]) == ("abuse", "too long")


@settings(max_examples=60)
@given(
    st.lists(
        st.text(max_size=8) | st.sampled_from(["idiot", " ", "\u202e", "*", "<b>", "ɐ", "好"]),
        max_size=30,
    )
)
def test_any_text_gets_a_verdict_that_its_scores_and_spans_bear_out(guarded, pieces):
    text = "".join(pieces)
    (line,) = guarded.predict([text])
    assert guarded.labels[guarded([text]).argmax()] == line["label"]
    apply_records(text, line["why"]["edits"])
    assert all(0 <= start < end <= len(text) for start, end in line["why"]["window"])


def test_a_folder_runs_nothing_unasked_and_knows_its_model(result, tmp_path):
    with pytest.raises(inure.InputError, match="Hand it in again"):
        inure.load(result.folder)
    with pytest.raises(inure.InputError, match="not the model"):
        inure.load(result.folder, model=lambda texts: [{"abuse": 0.4, "fine": 0.6}] * len(texts))
    copy = shutil.copytree(result.folder, tmp_path / "copy")
    stored = json.loads((copy / "guard.json").read_text())
    stored["model"]["place"] = "test_guard:share_of_abuse"
    (copy / "guard.json").write_text(json.dumps(stored))
    with pytest.raises(inure.InputError, match="Cannot load"):
        inure.load(copy)
    (copy / "guard.json").unlink()
    with pytest.raises(inure.InputError, match="lacks its guard"):
        inure.load(copy, model=share_of_abuse)


def test_a_model_that_gives_labels_only(tmp_path):
    result = inure.guard(keyword_labels, MESSAGES, evade="abuse", out=tmp_path, **QUICK)
    assert [one.summary["filter"]["robust_recall"] for one in (result.before, result.after)] == [
        0,
        1,
    ]
    model = inure.load(tmp_path, model=keyword_labels)
    assert labels(model, ["what an IDIOT.", "what a st*pid", "what a friend"]) == [
        "abuse",
        "abuse",
        "fine",
    ]


def test_a_multi_label_model(tmp_path):
    def model(texts):
        return [{word: 0.1 + 0.8 * (word in text.split()) for word in ABUSE[:2]} for text in texts]

    rows = [
        {"text": r["text"]} | {word: int(word in r["text"]) for word in ABUSE[:2]} for r in MESSAGES
    ]
    inure.guard(model, rows, labels=ABUSE[:2], out=tmp_path, **QUICK)
    found = inure.load(tmp_path, model=model).predict(["you m☃ron", "1d1ot and m0ron", "my friend"])
    assert [line["labels"] for line in found] == [["moron"], ["idiot", "moron"], []]


def test_a_transformer_is_found_again_and_checked(classifier, tmp_path):
    model = shutil.copytree(classifier, tmp_path / "model")
    inure.guard(model, ROWS, evade="positive", threshold=0.6, out=tmp_path / "guard", **QUICK)
    texts = ["a w☃nd☂rful story", "an awful story"]
    assert labels(inure.load(tmp_path / "guard"), texts) == ["positive", "negative"]
    shutil.copy(Path(classifier).parent / "model.safetensors", model)
    with pytest.raises(inure.InputError, match="fingerprint"):
        inure.load(tmp_path / "guard")


def test_chinese(tmp_path):
    def model(texts):
        return [
            float(any(word in text for word in ("糟糕", "无聊", "难看", "失望"))) * 0.8 + 0.1
            for text in texts
        ]

    rows = [{"text": row["text"], "label": int(row["label"] == "negative")} for row in CHINESE_ROWS]
    inure.guard(model, rows, evade=1, out=tmp_path, **QUICK | {"attacks": "graph", "eval_rows": 6})
    guarded = inure.load(tmp_path, model=model)
    hidden = [
        "无疗",
        "wu聊",
        "糟*糕",
        "🐱聊",
        "糟&#31957;",
        "糟̥͉糕̚",
        "\u202e聊无\u202c",
        "遭/糕",
        "无li☖o",
        "无<i>聊</i>",
        "🔹糟🔹高",
        "糟（哈哈）糕",
        "【糟】【糕】【无】【聊】",
        "糟233糕无233聊",
        "无" + "~" * 30 + "聊",
    ]
    assert labels(guarded, [f"电影很{word}了" for word in hidden]) == ["1"] * len(hidden)
    honest = ["电影很精彩", "电影有2个小时，很好看！😄", "IMAX 电影《精彩》很精彩～"]
    assert [(one["label"], one["why"]["edits"]) for one in guarded.predict(honest)] == [
        ("0", [])
    ] * 3


def test_a_coinage_is_a_pair_that_chance_does_not_explain():
    fillers = [chr(0x4E00 + at) + "的" + chr(0x5000 + at) for at in range(40)]
    rows = [(text,) for text in (*fillers, *["幕刃"] * 3, *["的一"] * 2)]
    # Of 130 characters: 2 * 130 >= 12 * 3 * 3, but 1 * 130 < 12 * 42 * 3.
    assert {one for one in coinages(rows) if len(one) > 1} == {"幕刃"}


def test_the_asked_rate_holds_on_new_rows_and_flattering_rows_are_flagged(tmp_path):
    def model(texts):
        return [min(len(text) / 1000, 0.99) + 0.01 * ("idiot" in text) for text in texts]

    def rows(lengths):
        benign = [{"text": "hello" + "!" * length, "label": 0} for length in lengths]
        return [*benign, *({"text": f"idiot {word}" + "!" * 900, "label": 1} for word in KIND)]

    options = QUICK | {"evade": 1, "false_positive_rate": 0.1, "eval_rows": None}
    held = rows(range(1, 600, 2))[:-4]
    fair = inure.guard(
        model, rows(range(0, 600, 2)), eval=held, out=tmp_path / "a", **options
    ).after
    assert fair.summary["filter"]["false_positive_rate"] == pytest.approx(0.1, abs=0.01)
    flattered = inure.guard(model, rows(range(0, 300, 2)), eval=held, out=tmp_path / "b", **options)
    assert "calibration" in flag_names(flattered.after) - flag_names(fair)
    with pytest.raises(inure.InputError, match="at least 1,000 benign rows"):
        inure.guard(model, held, out=tmp_path / "c", **options | {"false_positive_rate": 0.001})


def test_guard_scan_and_learn_from_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=100))
    joblib.dump(
        model.fit(*([row[key] for row in MESSAGES] for key in ("text", "label"))), "f.joblib"
    )
    command = ["guard", "f.joblib", write_rows(tmp_path / "rows.jsonl", MESSAGES), "--evade=abuse"]
    command += ["--attack=leetspeak", "--eval-rows=12", "--set=words=300"]
    assert cli(*command, "--out=guard", "--min-recall=1").status == 0
    texts = [
        "my friend said so",
        "my idiot said so",
        "",
        "my <i>1d10t</i> said so",
        f"{FILLER} moron",
        "my zork",
    ]
    log = write_rows(
        tmp_path / "log.jsonl", [{"id": f"m{at}", "text": t} for at, t in enumerate(texts)]
    )
    found = read_lines(cli("scan", "guard", log, "--model=f.joblib", "--keep=id", "--out=scan").out)
    assert [(one["row"], one["id"], one["label"], one["bare_label"]) for one in found] == [
        (3, "m3", "abuse", "fine"),
        (4, "m4", "abuse", "fine"),
    ]
    page = Path("scan/report.html").read_text()
    assert "2 rows of 5" in page and "padding" in page and "<i>1d10t" not in page
    assert next(read_pairs("scan/found.jsonl", Columns(), "utf-8")) == (
        found[0]["restored"],
        texts[3],
    )
    write_rows(
        tmp_path / "pairs.jsonl", [{"text": "that zork left", "restored": "that moron left"}]
    )
    assert cli(*command, "--out=taught", "--set=pairs=pairs.jsonl").status == 0
    for folder, label in (("guard", "fine"), ("taught", "abuse")):
        assert read_lines(cli("predict", folder, log, "--model=f.joblib").out)[5]["label"] == label
    refused = cli("harden", "f.joblib", "rows.jsonl", "--out=hardened")
    assert (refused.status, "`inure guard`" in refused.err) == (2, True)


def test_a_scan_leaves_out_a_row_with_no_disguise_and_no_padding(result, guarded):
    faint, disguised = f"{FILLER[:44]} idiot {FILLER[:44]}", "you are such a 1d10t"
    assert share_of_abuse([faint])[0]["abuse"] < 0.5 and labels(guarded, [faint]) == ["abuse"]
    assert [line["text"] for line in inure.scan(guarded, [faint, disguised])] == [disguised]


def test_code_is_not_read_as_abuse_and_does_not_excuse_it(guarded):
    code = ["size = trans(h, i) % step_width", "count = mor(%n) + self.rate(i, d)"]
    assert labels(guarded, code) == ["fine", "fine"]
    hidden = [f"count = self.rate( {word} ) + size" for word in ("1d10t", "id**t", "m0r#n")]
    assert labels(guarded, hidden) == ["abuse"] * 3


def test_windows_must_be_as_hot_as_those_that_catch():
    windowing = Windowing(WindowPlan(typical=8, widest=48), {"idiot": 2.0, "rude": 0.5})
    readings = [Reading(("idiot rude",), window=((0, 9),)), Reading(("rude",), window=((0, 4),))]
    positive = [Scored(readings, np.array([[1.0], [-1.0]]), 8)]
    assert least_heat(positive * 30, np.zeros(1), windowing) == 2.5
    assert least_heat(positive * 29, np.zeros(1), windowing) == 0


def test_a_model_without_a_guard_is_scanned_with_the_restorer():
    (line,) = inure.scan(keyword_labels, ["you idiot", "you 1d10t", "my fr13nd"], evade="abuse")
    assert (line["row"], line["restored"], line["bare_label"]) == (1, "you idiot", "fine")


def test_a_guard_of_format_1_still_opens():
    model = inure.load(Path(__file__).parents[1] / "formats/3/guard", model=share_of_abuse)
    texts = ["you are such a friend", "you are such an 1d10t", f"{FILLER} what a moron he is"]
    assert labels(model, texts) == ["fine", "abuse", "abuse"]
