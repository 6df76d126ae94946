import json
import math

import pytest
from toys import write_rows

import inure
from inure.languages.chinese import lattice
from inure.languages.chinese.graph import SHIPPED, load_graph
from inure.languages.chinese.pairs import aligned_swaps
from inure.languages.chinese.script import has_chinese
from inure.languages.chinese.words import word_frequencies

PAIRS = [
    {"text": "加微信", "adversarial": "加薇信"},
    {"text": "加微信a", "adversarial": "加鼠信b"},
    {"text": "你好", "adversarial": "你女子"},
]


@pytest.mark.parametrize(
    ("written", "meant", "kind"),
    [
        ("威", "微", "pinyin"),
        ("行", "航", "pinyin"),  # By its second reading.
        ("四", "是", "near-sound"),
        ("wei", "微", "to-pinyin"),
        ("賭", "赌", "variant"),
        ("愽", "博", "variant"),
        ("薇", "微", "component"),
        ("己", "已", "shape"),
        ("女子", "好", "split"),
        ("+", "加", "symbol"),
        ("v", "微", "symbol"),
    ],
)
def test_the_shipped_graph_has_each_relation(written, meant, kind):
    edges = inure.graph.show(written)[written]["stands_for"]
    assert any((edge["meant"], edge["type"]) == (meant, kind) for edge in edges)
    assert all(0 < edge["weight"] <= 1 for edge in edges)


def test_the_shipped_graph_is_small_and_has_learnt_nothing():
    assert SHIPPED.stat().st_size < 5_000_000
    assert "learnt" not in load_graph().stored.edges


def test_coverage_and_learning_against_a_counted_case(cli, tmp_path):
    pairs, learnt = write_rows(tmp_path / "pairs.jsonl", PAIRS), tmp_path / "graph.json"
    offered = [
        {edge["meant"] for edge in inure.graph.show(one)[one]["stands_for"]} for one in "薇鼠"
    ]
    mean = sum(map(len, offered)) / 2
    found = json.loads(cli("graph", "coverage", pairs, "--json").out)
    assert found == {"coverage": 0.5, "substitutions": 2, "mean_candidates": mean}
    assert cli("graph", "learn", pairs, "--out", learnt).status == 0
    found = json.loads(cli("graph", "coverage", pairs, "--graph", learnt, "--json").out)
    assert found == {"coverage": 1, "substitutions": 2, "mean_candidates": mean + 0.5}
    # Seen once and swapped once: 1 / (1 + 1).
    assert "learnt     微 (0.5)" in cli("graph", "show", "鼠", "--graph", learnt).out


@pytest.mark.parametrize(
    ("clean", "disguised", "swaps"),
    [
        ("请加微信，领红包", "请 伽薇信 领红苞!", [("伽", "加"), ("薇", "微"), ("苞", "包")]),
        ("你好啊", "你女子啊", [("女子", "好")]),
        ("加微信", "加wei信", [("wei", "微")]),
        ("加微信领红包吧", "快加微信领红包", []),
    ],
)
def test_pairs_are_aligned_before_learning(clean, disguised, swaps):
    assert list(aligned_swaps(clean, disguised)) == swaps


def test_bad_graph_input_names_its_cause(cli, tmp_path):
    pairs, other = write_rows(tmp_path / "pairs.jsonl", PAIRS), tmp_path / "other.json"
    other.write_text('{"format": 1}')
    same = write_rows(tmp_path / "same.jsonl", [{"text": "好", "adversarial": "好"}])
    for arguments, cause in [
        (["learn", pairs, "--out", other], "exists"),
        (["learn", same, "--out", tmp_path / "new.json"], "disguises a Chinese character"),
        (["coverage", same], "no substitution"),
        (["coverage", write_rows(tmp_path / "a.jsonl", [{"text": "好"}])], "adversarial"),
        (["show", "微", "--graph", other], "not a variation graph"),
        (["show", "微", "--graph", tmp_path / "none.json"], "no graph file"),
        (["build", "--out", tmp_path / "new.json", "--unihan", tmp_path], "unicode-data"),
    ]:
        result = cli("graph", *arguments)
        assert result.status == 2 and cause in result.err
    assert other.read_text() == '{"format": 1}' and not (tmp_path / "new.json").exists()


def test_the_lattice_against_a_worked_case():
    def score(word):
        return math.log(10 ** word_frequencies()[word] / 1e9)

    first, _ = lattice.general_dictionary().best_scores([{"店": 0, "电": 2}, {"影": 0}])
    assert first["电"] == pytest.approx(score("电影") - 2)
    assert first["店"] == pytest.approx(score("店") + score("影"))


def test_japanese_and_korean_are_not_chinese():
    texts = ["加薇信", "努カ工作赚钱", "今日は天気がいいです", "大韓民國은 민주공화국이다", "hello"]
    assert list(map(has_chinese, texts)) == [True, True, False, False, False]


@pytest.mark.parametrize("written", "薇愽賭长伽")
def test_one_weight_is_the_candidates_own(written):
    graph = load_graph()
    for meant, candidate in graph.candidates(written).items():
        assert graph.weight(written, meant) == candidate.weight
    assert graph.weight(written, "猫") == 0


def test_argot_takes_characters_that_have_no_reading():
    graph = load_graph()
    unread = "".join(one for one in graph.stored.frequencies if not graph.readings(one))
    assert unread
    assert next(inure.perturb([f"{unread}很好"], "argot", rate=1))["edits"]
