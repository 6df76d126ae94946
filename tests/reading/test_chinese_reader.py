"""The Chinese reader's candidates, with no language model."""

from itertools import pairwise

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from inure.languages.chinese.graph import load_graph
from inure.reading.chinese import ChineseReader, edit_kind
from inure.reading.chinese.tokens import scan
from inure.text.spans import edit_text

PIECES = [
    *"加薇信女子賭博垃圾+v/ 3*❤🐔\u200b\ufe0f\u0336\n\0，İ𠮷₲⑧丶⼈",
    "wei",
    "xin",
    "[MASK]",
    "a.com",
]


@pytest.fixture(scope="module")
def reader():
    return ChineseReader(load_graph(), {}, {})


@pytest.mark.parametrize(
    ("written", "meant", "kind"),
    [
        ("拉圾", "垃圾", "pinyin"),
        ("賭博", "赌博", "variant"),
        ("威月办", "威胁", "split"),
        ("威*月*办", "威胁", "filler"),
        ("la圾", "垃圾", "to-pinyin"),
        ("lα圾", "垃圾", "to-pinyin"),
        ("liu máng", "流氓", "to-pinyin"),
        ("流man₲", "流氓", "to-pinyin"),
        ("白c", "白痴", "initials"),
        ("垃🐔", "垃圾", "pinyin"),
        ("同*恋", "同性恋", "mask"),
        ("垃 . 圾", "垃圾", "filler"),
        ("垃8圾", "垃圾", "filler"),
        ("垃丶圾", "垃圾", "filler"),
        ("垃\u2062圾", "垃圾", "filler"),
        ("垃\u0336圾\u0336", "垃圾", "filler"),
        ("拉/圾", "垃圾", "pinyin"),
        ("圾垃", "垃圾", "transposed"),
    ],
)
def test_each_kind_of_disguise_is_offered_as_its_word(reader, written, meant, kind):
    found = {one[:3] for one in reader.candidates(f"他们说的就是{written}，别理")}
    assert (6, 6 + len(written), meant) in found
    assert edit_kind(written, meant) == kind


def test_a_watched_word_is_offered_though_no_list_has_it(reader):
    text = "这些郭男真是没救了"
    watching = ChineseReader(load_graph(), {}, {}, {"国男": 2})
    assert "国男" in {one.text for one in watching.candidates(text)}
    assert "国男" not in {one.text for one in reader.candidates(text)}


def test_a_learnt_swap_is_undone(reader):
    text = "这个其实👋是难题"
    taught = ChineseReader(load_graph(), {}, {"👋": {"不": 0.9}})
    assert edit_text(text, taught.edits(text)) == "这个其实不是难题"
    assert reader.edits(text) == []


def test_a_doubtful_swap_is_undone_only_among_others(reader):
    alone, among = (
        max((one.probability for one in reader.candidates(text) if one.text == "朋友"), default=0)
        for text in ("我的彭友", "这种事晴太恶新了我的彭友都是骗紫")
    )
    assert alone < 0.5 < among


@pytest.mark.parametrize("text", ["今日は賭博の話をしました", "la ji", ""])
def test_other_languages_have_no_candidates(reader, text):
    assert reader.candidates(text) == []


@seed(0)
@settings(max_examples=200)
@given(text=st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_likely_candidates_and_edits_never_overlap(reader, text):
    text = f"好{text}"
    assert scan(text)[1][-1] == len(text)
    found = reader.candidates(text)
    assert all(
        0.02 < one.probability <= 1 and one.text != text[one.start : one.end] for one in found
    )
    for spans in ([one for one in found if one.probability > 0.5], reader.edits(text)):
        assert all(first.end <= second.start for first, second in pairwise(spans))
