"""Named sets of attacks. A change to a suite, or to an attack in it, raises its version."""

from collections.abc import Mapping
from typing import NamedTuple

from inure.errors import unknown_name


class Suite(NamedTuple):
    version: int
    """From 2 on, its examples keep to the rule of validity."""
    attacks: tuple[str, ...]
    """An audit runs those that fit its model and a language of its rows."""
    for_flat_scores: tuple[str, ...] = ()
    """Added for a model whose answers give a search nothing to follow."""
    for_filters: tuple[str, ...] = ()
    """Added under --evade. Elsewhere another label's rows would change the true one."""
    cascades: bool = False
    """Each attack gets only the rows that the earlier ones of its family left standing."""
    starts: int = 1
    """How often a search with random edits may begin again."""


_QUICK = (
    *("deepwordbug", "double-typo", "real-word", "homoglyph", "invisible", "textbugger"),
    *("graph", "argot"),
)
# Within a family, the cheap ones come first.
_ALL = (
    *_QUICK,
    *("leetspeak", "spacing", "repeat", "fancy", "emoji", "hard-label", "pruthi", "beam"),
    *("pwws", "hotflip", "textfooler", "bert-attack", "bae", "distract", "good-word"),
)
_DISGUISES = ("misspell", "unlisted", "disguise")
_PASTING = ("paste", "best-filler", "sandwich", "cover")
SUITES = {
    "quick": Suite(2, ("disguise",)),
    "filter": Suite(2, ("disguise", "unlisted", *_PASTING)),
    "standard": Suite(2, (*_DISGUISES, *_ALL), for_filters=_PASTING, cascades=True),
    "thorough": Suite(2, (*_DISGUISES, *_ALL), for_filters=_PASTING, starts=3),
    "quick@1": Suite(1, _QUICK, for_flat_scores=("hard-label",)),
    "standard@1": Suite(1, _ALL, cascades=True),
    "thorough@1": Suite(1, _ALL, starts=3),
}

_QUICK_FOR_REPLIES = ("dgslow", "deepwordbug", "homoglyph", "graph")
_ALL_FOR_REPLIES = (
    *_QUICK_FOR_REPLIES,
    *("double-typo", "invisible", "leetspeak", "spacing", "textfooler", "bae", "argot", "distract"),
)
REPLY_SUITES = {
    "quick": Suite(1, _QUICK_FOR_REPLIES),
    "standard": Suite(1, _ALL_FOR_REPLIES),
    "thorough": Suite(1, _ALL_FOR_REPLIES, starts=3),
}


def suite_named(name: str, suites: Mapping[str, Suite]) -> Suite:
    """`quick` is its newest version, and `quick@1` the first."""
    versioned = {f"{key.partition('@')[0]}@{suite.version}": suite for key, suite in suites.items()}
    if found := suites.get(name) or versioned.get(name):
        return found
    raise unknown_name("suite", name, suites)
