"""What characters look like: their components, their halves and their glyphs."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

from inure.languages.chinese.building.dictionaries import CHARACTERS, Weights, hanzipy_lines
from inure.languages.chinese.script import is_han

_ADDS_A_PART, _DROPS_A_PART, _SHARES_A_PART = 0.7, 0.4, 0.3
_CHARACTERS_THAT_MAKE_A_RADICAL = 28
_SIDE_BY_SIDE = re.compile(r"a|sbl|stl")
"""Left and right, or a frame on the left as in 这 and 病. Stacked parts do not read as one."""
_TYPED_AS = dict(zip("⺼⺙⺁⺮⻊⺩𤣩𧾷", "月攵厂竹足王王足", strict=True))
_GLYPH_PIXELS, _LIKE_GLYPHS, _LEAST_LIKENESS = 32, 6, 0.62


class Parts(NamedTuple):
    layout: str
    parts: list[str]


def decompositions() -> dict[str, Parts]:
    """A part with no code point is a number, and has an entry of its own."""
    lines = (
        re.fullmatch(r"(.+):([a-z0-9]+).*\((.*)\)", line)
        for line in hanzipy_lines("cjk_decomp.txt")
    )
    return {line[1]: Parts(line[2], line[3].split(",")) for line in lines if line and line[3]}


def shared_components(
    parts: Mapping[str, Parts], variants: Weights, common: Mapping[str, float]
) -> Weights:
    def parts_of(character: str) -> list[str]:
        own = parts[character].parts if character in parts else []
        # 唻 holds 來, and so stands for 来.
        return [*own, *(plain for part in own for plain in variants.get(part, ()))]

    holders = defaultdict(list)
    for character in common:
        for part in dict.fromkeys(parts_of(character)):
            holders[part].append(character)

    def is_radical(part: str) -> bool:
        return len(holders[part]) >= _CHARACTERS_THAT_MAKE_A_RADICAL

    edges: Weights = {}
    for character in CHARACTERS:
        own = parts_of(character)
        # A radical is what gets added or swapped, so it identifies nothing, unless all are.
        telling = [part for part in own if not is_radical(part)]
        found = {other: _SHARES_A_PART for part in telling for other in holders[part]}
        if not is_radical(character):
            found |= dict.fromkeys(holders[character], _DROPS_A_PART)
        found |= {part: _ADDS_A_PART for part in telling or own if part in common}
        found.pop(character, None)
        if found and (character in common or character >= "一"):
            edges[character] = found
        elif adds := {other: one for other, one in found.items() if one == _ADDS_A_PART}:
            edges[character] = adds
    return edges


def splits(parts: Mapping[str, Parts], common: Mapping[str, float]) -> Weights:
    edges: Weights = defaultdict(dict)
    for character in common:
        layout, own = parts.get(character, Parts("", []))
        if layout == "ra":  # One part, repeated across.
            layout, own = "a", own * 2
        halves = [_TYPED_AS.get(part, part) for part in own]
        can_be_typed = all(is_han(half) and "一" <= half <= CHARACTERS[-1] for half in halves)
        if _SIDE_BY_SIDE.fullmatch(layout) and len(halves) == 2 and can_be_typed:
            edges["".join(halves)][character] = 0.8
    return dict(edges)


def like_glyphs(font_file: Path, common: Mapping[str, float]) -> Weights:
    """The common characters whose blurred pictures correlate most with each character's."""
    font = ImageFont.truetype(font_file, _GLYPH_PIXELS - 2)

    def picture(character: str) -> bytes:
        image = Image.new("L", (_GLYPH_PIXELS, _GLYPH_PIXELS))
        centre = (_GLYPH_PIXELS / 2, _GLYPH_PIXELS / 2)
        ImageDraw.Draw(image).text(centre, character, fill=255, font=font, anchor="mm")
        return image.tobytes()

    missing = picture("\U0010ffff")
    drawn = {one: pixels for one in CHARACTERS if (pixels := picture(one)) != missing}
    shape = (len(drawn), _GLYPH_PIXELS, _GLYPH_PIXELS)
    images = np.frombuffer(b"".join(drawn.values()), np.uint8).reshape(shape).astype(float)
    vectors = gaussian_filter(images, sigma=1, axes=(1, 2))[:, ::2, ::2].reshape(len(drawn), -1)
    vectors -= vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    meant = [character for character in drawn if character in common]
    targets = vectors[[character in common for character in drawn]]
    edges: Weights = {}
    for character, vector in zip(drawn, vectors, strict=True):
        likeness = targets @ vector
        nearest = {
            meant[at]: round(float(likeness[at]) ** 3, 2)
            for at in np.argsort(-likeness, kind="stable")[: _LIKE_GLYPHS + (character in common)]
            if likeness[at] >= _LEAST_LIKENESS and meant[at] != character
        }
        if nearest:
            edges[character] = nearest
    return edges
