"""Named sets of attacks. A change to a suite, or to an attack in it, raises its version."""

from typing import NamedTuple


class Suite(NamedTuple):
    version: int
    attacks: tuple[str, ...]
    """An audit runs those that are for a language of its rows."""


_QUICK = ("deepwordbug", "double-typo", "real-word", "homoglyph", "invisible", "textbugger")
_CHINESE = ("graph", "argot")
SUITES = {
    "quick": Suite(1, (*_QUICK, *_CHINESE)),
    "standard": Suite(1, (*_QUICK, "leetspeak", "spacing", "bae", *_CHINESE)),
}
