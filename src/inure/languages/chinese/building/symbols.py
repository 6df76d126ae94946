"""Letters, digits, signs and emoji that stand for characters."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path

from inure.languages.chinese.building.dictionaries import Weights

# Each entry is a symbol followed by the characters that it stands for. inure's own list.
_BY_CUSTOM = """
    +加十 ＋加十 ➕加十 ✚加十 ╋加十 ┼加十 ╂加十 †加十 -一 －一 —一 ─一 ━一 ﹣一 ➖一 =二 ≡三 □口
    ×乘 ¥元 ￥元 十加 v微 V微 w微万 W微万 x信 X信 q扣 Q扣 k千 K千 b逼 B逼 T丁 Y丫 Ｖ微 ｖ微 Ⓥ微
    ⓥ微 ⅴ微 ∨微 √微 0零 1一 2二两 3三 4四死 5五我 6六 7七 8八发 9九久 〇零 Ⅰ一 Ⅱ二 Ⅲ三 Ⅳ四 Ⅴ五微
    Ⅵ六 Ⅶ七 Ⅷ八 Ⅸ九 Ⅹ十加 ①一 ②二 ③三 ④四 ⑤五 ⑥六 ⑦七 ⑧八 ⑨九 ⑩十 ㈩加 ㊉加 カ力 ヵ力 ガ力 ロ口
    エ工 タ夕 ト卜 ニ二 ハ八 チ千 オ才 ナ十 ム么 ヒ匕 ー一 え元 ぇ元 の的 ち古 ホ木 サ艹 ル儿
    ィ个 ㄧ一 ㄦ儿 ㄌ力 ㄉ刀 ㄎ亏 ㄗ卫 ㄒ下丁 ㄚ丫 ㄙ么 ㄡ又 ㄖ日 ㄕ尸 ㄝ世 ㄘ古 ㄋ了乃 ㄓ出
    ㄊ去 ㄞ万 ㄇ门 ㄩ山 🐴马 🐎马 🐮牛 🐂牛 🐔鸡 🐓鸡 🐶狗 🐕狗 🐷猪 🐖猪 🐑羊 🐟鱼 🐲龙 🐉龙
    🐯虎 🐰兔 🐭鼠 🐍蛇 🐵猴 🐒猴 🐱猫 🦆鸭 🐻熊 🐦鸟 🐢龟 🐛虫 🦐虾 🐺狼 🦌鹿 🐘象 🐸蛙 🐧鹅
    🌸花 🌿草 🌱草 🌳树 🍐梨 🍑桃 🍉瓜 🍚饭 🍜面 🥚蛋 🍺酒 🍵茶 🥩肉 🍬糖 🥛奶 💊药 🔥火 💧水
    💦水 🌙月 🌞日 ⭐星 🌧雨 ⚡电 ⛰山 🌊海 ☁云 ❄雪 💰钱 💵钱 🧧包 💳卡 🎫票 🔫枪 🔪刀 💣弹 🚗车
    🚢船 🏠家房 🚪门 📖书 ✉信 💌信 ❤心爱 👀看眼 👂耳 👄嘴口 ✋手 🦶脚 🦷牙 💩屎 👻鬼 💀死 👨男
    👩女 🚹男 🚺女 ♂男 ♀女 👴爷 👶孩 👍好赞 👗裙 👟鞋 ⚽球 🎲赌 🛰微 ⚫黑 ⚪白 🔴红 🟡黄 🟢绿
    🔵蓝 ⬆上 ⬇下 💯百
"""
_BLOCKS = (
    (0x2F00, 0x2FD5),
    (0x3192, 0x319F),
    (0x3220, 0x32B0),
    (0xF900, 0xFAD9),
    (0x1F210, 0x1F251),
)
"""Radicals, annotation marks, and enclosed and compatibility characters."""


def stand_ins(unihan: Path, common: Container[str]) -> Weights:
    edges: Weights = defaultdict(dict)
    for symbol, meant in _encoded_twice(unihan):
        if meant in common and meant != symbol:
            edges[symbol][meant] = 0.95
    for entry in _BY_CUSTOM.split():
        edges[entry[0]] |= {meant: 0.6 for meant in entry[1:] if meant in common}
    return {symbol: meant for symbol, meant in edges.items() if meant}


def _encoded_twice(unihan: Path) -> Iterator[tuple[str, str]]:
    for symbol in (chr(code) for first, last in _BLOCKS for code in range(first, last + 1)):
        yield symbol, unicodedata.normalize("NFKC", symbol).strip("()〔〕")
    table = (unihan / "EquivalentUnifiedIdeograph.txt").read_text(encoding="utf-8")
    for symbol, meant in re.findall(r"^(\w+) +; (\w+)", table, re.MULTILINE):
        yield chr(int(symbol, 16)), chr(int(meant, 16))
