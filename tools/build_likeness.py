"""Work out which plain letters each character may stand for, and write the package's table.

It needs `anyascii`, `fonttools` and `pillow`, and a folder of fonts: the shipped table comes from
Debian's fonts-dejavu and fonts-noto-core. Costs are in powers of ten.
"""

import argparse
import json
import string
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

import numpy as np
import regex
from anyascii import anyascii
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from inure.languages.likeness import TABLE_FILE
from inure.perturbations.disguises.withheld import WITHHELD_FOR

Found = Iterator[tuple[str, str, float]]
"""A character, what it may stand for, and the cost."""

PLAIN = regex.compile(r"[a-z]{1,3}|[0-9]")
VISIBLE = regex.compile(
    r"[[\p{L}\p{N}\p{S}\p{P}]--[\p{Han}\p{Hangul}\p{ASCII}\p{Default_Ignorable_Code_Point}]]",
    regex.V1,
)
ALPHABETS = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Coptic}\p{Runic}\p{Sc}]")
NAMED_LETTER = regex.compile(
    r"(?:LATIN|REGIONAL INDICATOR|MODIFIER LETTER).*?(?:LETTER|CAPITAL|SMALL)"
    r"(?P<manner>(?: [A-Z-]{3,})*) (?P<letter>[A-Z])(?: WITH (?!SMALL LETTER).*| BAR)?$"
)
# What generators of fancy text and people's habits use, whatever the glyphs have in common.
BY_CUSTOM = {
    **{"a": "αдλΛΔ∆卂ﾑ丹ค🔺", "b": "вьъбβß乃๒Ƀ", "c": "¢ςζ匚ㄈ©☪", "d": "∂δđðÐᗪ๔"},
    **{"e": "єεэзΣξ€£乇ヨ℮ǝə📧", "f": "ғƒ千ｷŦ", "g": "ǥɠﻮ", "h": "нђ卄ん♓", "i": "ιɨ¡丨ﾉเ❗❕ℹ"},
    **{"j": "נյﾌ", "k": "кκ", "l": "ℓł£ㄥﾚ", "m": "м爪ﾶ๓Ⓜ♏〽", "n": "ηийпπ几刀ภ♑"},
    **{
        "o": "σθøöΩФㄖのロ口〇๏°⭕⚪⚫🔴🔵🟠🟡🟢🟣🟤🔘",
        "p": "ρþ卩ｱק",
        "r": "ягЯ尺®",
        "s": "§丂ร💲",
    },
    **{"t": "тτ†✝ㄒｲ丅", "u": "υμµцㄩひย⛎", "v": "ν✔✅ש", "w": "ωшщψ山ฬ", "x": "χ×ж乂ﾒ❌✖❎א"},
    **{"y": "γч¥ㄚﾘץ", "z": "乙ʐ"},
}
SIZE, LEAST_LIKENESS, MOST_BY_SHAPE = 20, 0.72, 3


def by_decomposition(characters: list[str]) -> Found:
    for character in characters:
        plain = regex.sub(r"[\p{M}().]", "", unicodedata.normalize("NFKD", character)).lower()
        yield character, plain, 0.1


def by_name(characters: list[str]) -> Found:
    for character in characters:
        if name := NAMED_LETTER.search(unicodedata.name(character, "")):
            is_turned = regex.search("TURNED|REVERSED|INVERTED|SIDEWAYS", name["manner"])
            yield character, name["letter"].lower(), 0.7 if is_turned else 0.2


def by_confusables() -> Found:
    """UTS #39 files look-alikes under one prototype, which need not be the letter: m is rn."""
    listed = json.loads(
        (resources.files("confusable_homoglyphs") / "confusables.json").read_bytes()
    )
    for key, entries in listed.items():
        for entry in entries:
            character, plain = (regex.sub(r"[\p{M}\u200e]", "", one) for one in (key, entry["c"]))
            if len(key.strip("\u200e")) == len(character) == 1:
                yield character, {"rn": "m", "vv": "w"}.get(plain, plain.lower()), 0.3
                if plain == "l":
                    yield character, "i", 0.3


def by_custom() -> Found:
    groups = (*BY_CUSTOM.items(), *WITHHELD_FOR.items())
    return ((one, letter, 0.5) for letter, listed in groups for one in listed)


def by_sound(characters: list[str]) -> Found:
    return ((one, anyascii(one).lower(), 1.3) for one in characters if ALPHABETS.match(one))


def drawn(character: str, font: ImageFont.FreeTypeFont) -> np.ndarray:
    """The glyph, blurred, in a square that it fills unless it is thin."""
    image = Image.new("L", (120, 120))
    ImageDraw.Draw(image).text((30, 20), character, 255, font)
    left, top, right, bottom = image.getbbox() or (0, 0, 0, 0)
    if bottom - top < 16:
        return np.zeros(SIZE * SIZE)
    margin = max(0, int(0.6 * (bottom - top)) - (right - left)) // 2
    glyph = image.crop((left - margin - 2, top - 2, right + margin + 2, bottom + 2))
    small = glyph.resize((SIZE, SIZE)).filter(ImageFilter.GaussianBlur(1.1))
    pixels = np.asarray(small, float).ravel()
    pixels -= pixels.mean()
    return pixels / (np.linalg.norm(pixels) or 1)


def by_shape(characters: list[str], folder: Path) -> Found:
    paths = [
        *(next(folder.rglob(f"{name}.ttf")) for name in ("DejaVuSans", "DejaVuSerif")),
        *sorted(folder.rglob("NotoSans*-Regular.ttf")),
    ]
    models = [ImageFont.truetype(path, 48) for path in (*paths[:2], *folder.rglob("NotoSans-Reg*"))]
    letters = np.array([[drawn(one, font) for one in string.ascii_letters] for font in models])
    left = set(characters)
    for path in paths:
        font, has = ImageFont.truetype(path, 48), left & set(map(chr, TTFont(path).getBestCmap()))
        left -= has
        for character in has:
            likeness = (letters @ drawn(character, font)).reshape(-1, 26).max(axis=0)
            for at in np.argsort(-likeness)[:MOST_BY_SHAPE]:
                if likeness[at] >= max(LEAST_LIKENESS, likeness.max() - 0.1):
                    yield character, string.ascii_lowercase[at], 0.4 + 3 * (1 - likeness[at])


def by_kinship(characters: list[str], table: dict[str, dict[str, float]]) -> Found:
    """Through the character without its marks or styling, or in its other case."""
    for character in characters:
        base = regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", character))
        for kin, more in ((base, 0.1), (character.swapcase(), 0.8)):
            for plain, cost in table.get(kin, {}).items():
                yield character, plain, cost + more


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fonts", type=Path, required=True)
    characters = [one for one in map(chr, range(sys.maxunicode + 1)) if VISIBLE.match(one)]
    table: dict[str, dict[str, float]] = defaultdict(dict)

    def add(found: Found) -> None:
        for character, plain, cost in list(found):
            if PLAIN.fullmatch(plain) and not character.isascii():
                table[character][plain] = round(min(cost, table[character].get(plain, 9)), 1)

    add(by_decomposition(characters))
    add(by_name(characters))
    unsettled = [one for one in characters if min(table.get(one, {0: 9}).values()) > 0.2]
    add(by_confusables())
    add(by_custom())
    add(by_sound(unsettled))
    add(by_shape(unsettled, parser.parse_args().fonts))
    add(by_kinship(unsettled, table))
    by_plain: dict[str, dict[float, str]] = defaultdict(lambda: defaultdict(str))
    for character, costs in sorted(table.items()):
        for plain, cost in costs.items():
            by_plain[plain][cost] += character
    content = json.dumps(by_plain, ensure_ascii=False, sort_keys=True, indent=0)
    TABLE_FILE.write_text(content + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
