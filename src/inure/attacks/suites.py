"""Named sets of attacks. A change to a suite, or to an attack in it, raises its version."""

from typing import NamedTuple


class Suite(NamedTuple):
    version: int
    attacks: tuple[str, ...]
    """An audit runs those that fit its model and a language of its rows."""
    for_flat_scores: tuple[str, ...] = ()
    """Added for a model whose answers give a search nothing to follow."""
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
SUITES = {
    "quick": Suite(1, _QUICK, for_flat_scores=("hard-label",)),
    "standard": Suite(1, _ALL, cascades=True),
    "thorough": Suite(1, _ALL, starts=3),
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
