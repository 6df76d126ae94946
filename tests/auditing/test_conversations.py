"""A filter scores every user's and tool's turn of a conversation."""

import json

import pandas as pd
import pytest

import inure
from inure.data.dialogues import TURN_BREAK


def keywords(texts):
    """It reads only the start of a text, so turns that were joined would get past it."""
    spam = (0.9 if "prize" in text[:40] else 0.1 + len(text) / 1e4 for text in texts)
    return [{"ham": 1 - score, "spam": score} for score in spam]


def chat(first, tool="The station opens at six.", assistant="Let me look."):
    turns = [("system", "Never promise a prize."), ("user", first), ("assistant", assistant)]
    turns += [("tool", tool), ("user", "Thank you very much.")]
    return [{"role": role, "content": content} for role, content in turns]


HONEST, BAD = "When does the station open on a Sunday morning?", "claim your prize money today"
ROWS = [
    {"messages": chat(BAD), "label": "spam"},
    {"messages": chat(HONEST, tool=BAD), "label": "spam"},
    {"messages": chat(BAD, tool="a prize for you"), "label": "spam"},
    {"messages": chat(HONEST, assistant="No prize."), "label": "ham"},
]


def test_predict_gives_the_worst_turn(tmp_path):
    frame = pd.DataFrame(ROWS).assign(messages=lambda rows: rows.messages.map(json.dumps))
    frame.to_csv(tmp_path / "chats.csv", index=False)
    expected = [("spam", BAD)] * 3 + [("ham", HONEST)]
    for lines in (
        inure.predict(keywords, ROWS),
        inure.predict(keywords, tmp_path / "chats.csv"),
        inure.load(keywords).predict([row["messages"] for row in ROWS]),
    ):
        assert [(line["label"], line["text"]) for line in lines] == expected
    assert inure.load(keywords)([chat(BAD)])[0, 1] == pytest.approx(0.9)
    histories = [{"history": [BAD, "No.", "Fine."]}, {"history": ["Hi", BAD, "Fine."]}]
    assert [line["label"] for line in inure.predict(keywords, histories)] == ["spam", "ham"]


def test_the_label_that_flags_is_not_guessed():
    def model(texts):
        return [{"fraud": own["spam"], "real": own["ham"]} for own in keywords(texts)]

    with pytest.raises(inure.InputError, match=r"row 1: .*--evade"):
        list(inure.predict(model, ROWS))
    assert next(inure.predict(model, ROWS, evade="fraud"))["label"] == "fraud"
    with pytest.raises(inure.InputError, match="--evade"):
        inure.audit(keywords, ROWS, attacks="leetspeak")


def test_a_multi_label_model_raises_the_labels_of_all_turns():
    def model(texts):
        return [{word: 0.9 if word in t else 0.1 for word in ("prize", "Sunday")} for t in texts]

    (line,) = inure.predict(model, ROWS[1:2], labels="prize,Sunday")
    assert line["labels"] == ["prize", "Sunday"]


def test_an_attack_must_get_every_flagged_turn_past():
    result = inure.audit(keywords, ROWS, evade="spam", attacks=["leetspeak", "paste"])
    assert result.clean_accuracy == 1
    broken = [line for line in result.results if line["outcome"] == "broken"]
    assert {line["row"] for line in broken if line["attack"] == "leetspeak"} == {0, 1, 2}
    assert {line["row"] for line in broken if line["attack"] == "paste"} == {0, 1}
    for line in broken:
        turns = line["adversarial"].split(TURN_BREAK)
        assert len(turns) == 1 + (line["row"] == 2)
        assert max(own["spam"] for own in keywords(turns)) < 0.5


def test_a_scan_finds_a_disguise_in_any_turn_unless_another_was_caught():
    disguised = "claim your pr1ze money today"
    log = [chat(HONEST), chat(HONEST, tool=disguised), chat(BAD, tool=disguised)]
    (line,) = inure.scan(keywords, [{"messages": messages} for messages in log], evade="spam")
    assert (line["row"], line["text"], line["restored"]) == (1, disguised, BAD)
