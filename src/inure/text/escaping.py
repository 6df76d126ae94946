"""Users' text, made safe to print."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import regex

HIDDEN = regex.compile(
    r"[[\p{Cc}\p{Cs}\u2028\u2029\p{Default_Ignorable_Code_Point}]--[\n\t]]"
    # The joiner and the selector inside an emoji are part of its picture.
    r"(?<![\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?[\u200d\ufe0f])",
    regex.V1,
)


def code_point(character: str) -> str:
    return f"U+{ord(character):04X}"


def visible(text: str) -> str:
    """Spell out control and invisible characters, terminal escapes among them."""
    return HIDDEN.sub(lambda match: f"<{code_point(match[0])}>", text)


def to_json(content: Mapping[str, Any], indent: int | None = None) -> str:
    """Readable in any script, with only the hidden characters escaped."""
    text = json.dumps(content, ensure_ascii=False, indent=indent)
    if text.isascii() and text.isprintable():
        return text
    return HIDDEN.sub(lambda match: json.dumps(match[0])[1:-1].replace("\x7f", r"\u007f"), text)


def markdown_text(text: str) -> str:
    escaped = regex.sub(r"[\\`*_>\[\]|&]", r"\\\g<0>", " ".join(visible(text).split()))
    return escaped.replace("<", "&lt;")  # Not every renderer lets a backslash escape a tag.


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    lines = [list(map(markdown_text, cells)) for cells in rows]
    lines.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def spreadsheet_text(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + visible(text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
