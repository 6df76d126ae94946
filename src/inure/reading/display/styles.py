"""Whether an HTML element's text can be seen, by its attributes and the simplest CSS rules."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_RULE = re.compile(r"([.#][\w-]++)\s*+\{([^{}]{0,500}+)\}")
_LENGTH = re.compile(r"(-?\d*\.?\d+)\s*([a-z%]*)")
_PIXELS = {"pt": 4 / 3, "em": 16, "rem": 16, "%": 0.16}
_COLOURS = {"white": "#ffffff", "black": "#000000", "rgb(255,255,255)": "#ffffff"}


class Look(NamedTuple):
    """What an element hands down. A child may undo all but `is_gone`."""

    is_gone: bool = False
    is_tiny: bool = False
    colour: str = "#000000"
    background: str = "#ffffff"

    @property
    def is_hidden(self) -> bool:
        return self.is_gone or self.is_tiny or self.colour in (self.background, "transparent")


def rules_of(sheet: str) -> dict[str, str]:
    """The declarations for each class or id."""
    return dict(_RULE.findall(sheet))


def look_of(attributes: Mapping[str, str], parent: Look, rules: Mapping[str, str]) -> Look:
    if not attributes:
        return parent
    selectors = [f".{name}" for name in attributes.get("class", "").split()[:8]]
    sources = [rules.get(name, "") for name in (*selectors, f"#{attributes.get('id')}")]
    style = {"color": attributes.get("color"), "background": attributes.get("bgcolor")}
    for declaration in ";".join([*sources, attributes.get("style", "")]).lower().split(";"):
        name, _, value = declaration.partition(":")
        style[name.strip().replace("background-color", "background")] = value.split("!")[0].strip()
    is_clipped = style.get("overflow") == "hidden" and any(
        _is_below(style.get(side), 1.5) for side in ("height", "max-height", "width", "max-width")
    )
    is_gone = (
        "hidden" in attributes
        or style.get("display") == "none"
        or style.get("visibility") in ("hidden", "collapse")
        or _is_below(style.get("opacity"), 0.1)
        or any(_is_below(style.get(side), -900) for side in ("left", "top", "text-indent"))
        or is_clipped
    )
    return Look(
        parent.is_gone or is_gone,
        _is_below(size, 2.5) if (size := style.get("font-size")) else parent.is_tiny,
        _colour(style["color"]) or parent.colour,
        _colour(style["background"]) or parent.background,
    )


def _is_below(length: str | None, pixels: float) -> bool:
    found = _LENGTH.match(length[:20]) if length else None
    return found is not None and float(found[1]) * _PIXELS.get(found[2], 1) < pixels


def _colour(value: str | None) -> str:
    value = (value or "").lower().replace(" ", "")
    if len(value) == 4 and value[0] == "#":
        return "#" + "".join(2 * digit for digit in value[1:])
    return _COLOURS.get(value, value)
