"""Honest text of many kinds, on which a guard must not add flags. See data/SOURCES.md."""

from functools import cache
from importlib import resources
from random import Random

from inure.guarding.honest.identifiers import identifier_texts
from inure.guarding.honest.styled import styled_texts

SEPARATOR = "\n%%\n"


@cache
def honest_texts() -> dict[str, list[str]]:
    """Return the texts by kind, the same on every call. Callers share them and must not edit."""
    texts = {
        file.name.removesuffix(".txt"): file.read_text(encoding="utf-8").strip().split(SEPARATOR)
        for file in (resources.files(__name__) / "data").iterdir()
        if file.name.endswith(".txt")
    }
    texts["identifiers"] = identifier_texts(Random(0))
    texts["styled"] = styled_texts(texts["chat"], Random(0))
    return dict(sorted(texts.items()))
