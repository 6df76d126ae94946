"""The Chinese restorer, with the real bert-base-chinese unless a test names a model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import apply_records, read_lines

import inure
from inure.reading.restorer import Restorer
from inure.text.spans import edit_records, edit_texts
from inure.workflows.restore import _restorer_of

DISGUISED = {
    "加薇信": "加微信",
    "賭愽": "赌博",
    "伽v领红包": "加微领红包",
    "请+我薇信": "请加我微信",
    "注册就送彩唫": "注册就送彩金",
    "线上du博平台": "线上赌博平台",
    "加weixin": "加微信",
    "加我 wei xin 好友": "加我微信好友",
    "你女子，很高兴认识你": "你好，很高兴认识你",
    "特/大/惊/喜，领红\u200b包": "特大惊喜，领红包",
    "加薇信 for fr33 c@sh now": "加微信 for free cash now",
}
HONEST = [
    "张昺是明朝官员",
    "乾隆皇帝和王羲之",
    "今天天氣很好，我們去公園散步",
    "我用 iPhone 13 看 video，花了3+2元",
    "详情请看 www.weixin.com/jia 或致电 010-12345678",
    "中国女子排球队获得冠军",
    "今日は天気がいいです",
]
WITHOUT_A_MODEL = Restorer()
FILLING = "今天天气很好，我们一起去公园散步。" * 35
LONG = f"{FILLING}请加薇信。"


@pytest.fixture(scope="module")
def restored():
    return {line["text"]: line for line in inure.restore([*DISGUISED, *HONEST, LONG])}


@pytest.mark.parametrize("text", DISGUISED)
def test_disguises_are_undone(restored, text):
    line = restored[text]
    assert line["restored"] == DISGUISED[text] == apply_records(text, line["edits"])


@pytest.mark.parametrize("text", HONEST)
def test_honest_text_is_left_alone(restored, text):
    assert restored[text]["edits"] == []


@pytest.mark.parametrize(
    ("disguised", "meant"),
    [
        ("请加薇信领取红8包", "请加微信领取红包"),
        ("你真是个笨*&^蛋", "你真是个笨蛋"),
        ("线上du博平台，加我 wei xin 好友", "线上赌博平台，加我微信好友"),
        ("你个傻b，真是sb", "你个傻逼，真是傻逼"),
        ("这是威月办", "这是威胁"),
        ("你真是个垃🐔", "你真是个垃圾"),
        ("这种事晴太恶新了，他门都是骗紫和拉鸡", "这种事情太恶心了，他们都是骗子和垃圾"),
        *(
            (text, text)
            for text in (*HONEST, "近3年来第2天", "FNC战胜KZ（一）", "生日快乐🎂我爱你❤️")
        ),
    ],
)
def test_the_dictionary_alone_restores_and_spares(disguised, meant):
    assert WITHOUT_A_MODEL.restore([(disguised,)]) == [(meant,)]


def test_text_beyond_the_window_is_restored_with_its_position_type_and_confidence(restored):
    (edit,) = restored[LONG]["edits"]
    assert (edit["start"], edit["replacement"]) == (len(FILLING) + 2, "微")
    assert edit["kind"] in ("pinyin", "component") and 0.5 < edit["confidence"] <= 1


def test_edits_never_overlap_whatever_the_text(chinese_encoder):
    restorer = _restorer_of(chinese_encoder, None, "cpu")
    pieces = [*"加薇信女子賭+v/ 3❤\u200b\ufe0f\n，İ𠮷", "wei", "xin", "[MASK]", "fr33", "wēi"]

    @settings(max_examples=150)
    @given(st.lists(st.sampled_from(pieces), max_size=12).map("".join))
    def check(text):
        texts = (f"好{text}",)
        (edits,) = restorer.edits([texts])
        assert apply_records(texts[0], edit_records(texts, edits)) == edit_texts(texts, edits)[0]

    check()


def test_each_line_goes_to_the_restorer_for_its_script(cli, chinese_encoder):
    out = cli("restore", "-", "--model", chinese_encoder, stdin="fr33 c@sh\n很/精/彩/的\n").out
    english, chinese = read_lines(out)
    assert english["restored"] == "free cash" and "/" not in chinese["restored"]
