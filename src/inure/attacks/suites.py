"""Named sets of attacks. A change to a suite, or to an attack in it, raises its version."""

from typing import NamedTuple


class Suite(NamedTuple):
    version: int
    attacks: tuple[str, ...]


_QUICK = ("deepwordbug", "double-typo", "real-word", "homoglyph", "invisible", "textbugger")
SUITES = {
    "quick": Suite(1, _QUICK),
    "standard": Suite(1, (*_QUICK, "leetspeak", "spacing", "bae")),
}
