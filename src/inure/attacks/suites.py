"""Named sets of attacks. A change to a suite, or to an attack in it, raises its version."""

from collections.abc import Mapping
from typing import NamedTuple

from inure.errors import InputError, unknown_name


class Suite(NamedTuple):
    version: int
    attacks: tuple[str, ...]
    """An audit runs those that fit its model and a language of its rows."""
    for_filters: tuple[str, ...] = ()
    """Added under --evade. Elsewhere another label's rows would change the true one."""
    for_mail: tuple[str, ...] = ()
    """Added under --evade where rows are raw messages."""
    cascades: bool = True
    """Each attack gets only the rows that the earlier ones of its family left standing."""
    starts: int = 1
    """How often a search with random edits may begin again."""


# Within a family, the cheap ones come first.
_ALL = (
    *("deepwordbug", "double-typo", "real-word", "homoglyph", "invisible", "textbugger"),
    *("graph", "argot"),
    *("leetspeak", "spacing", "repeat", "fancy", "emoji", "hard-label", "pruthi", "beam"),
    *("pwws", "hotflip", "textfooler", "bert-attack", "bae", "distract", "good-word"),
)
_DISGUISES = ("misspell", "unlisted", "disguise")
_PASTING = ("paste", "best-filler", "sandwich", "trial-and-error", "cover")
_HTML = ("salt", "hidden-filler")
SUITES = {
    "quick": Suite(3, ("disguise",)),
    "filter": Suite(4, ("disguise", "unlisted", *_PASTING), for_mail=_HTML),
    "prompt": Suite(2, ("disguise", "unlisted", "encoding"), for_filters=_PASTING),
    "standard": Suite(4, (*_DISGUISES, *_ALL), _PASTING, _HTML),
    "thorough": Suite(4, (*_DISGUISES, *_ALL), _PASTING, _HTML, cascades=False, starts=3),
}

_QUICK_FOR_REPLIES = ("dgslow", "deepwordbug", "homoglyph", "graph")
_ALL_FOR_REPLIES = (
    *_QUICK_FOR_REPLIES,
    *("double-typo", "invisible", "leetspeak", "spacing", "textfooler", "bae", "argot", "distract"),
)
REPLY_SUITES = {
    "quick": Suite(1, _QUICK_FOR_REPLIES, cascades=False),
    "standard": Suite(1, _ALL_FOR_REPLIES, cascades=False),
    "thorough": Suite(1, _ALL_FOR_REPLIES, cascades=False, starts=3),
}


def suite_named(name: str, suites: Mapping[str, Suite]) -> Suite:
    """`quick@3` insists on that version, so that a gate notices when the suite has changed."""
    bare, _, version = name.partition("@")
    if bare not in suites:
        raise unknown_name("suite", name, suites)
    if version not in ("", str(suites[bare].version)):
        raise InputError(
            f"The suite {bare} is at version {suites[bare].version}, and this release runs no "
            f"other. Give --suite {bare}, or name the attacks with --attack."
        )
    return suites[bare]
